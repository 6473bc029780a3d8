//! `anteroom api`

use anteroom_api::Json;
use anteroom_client::{Error, Method, RawRequest};
use anyhow::Result;

use crate::{context::Context, values};

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  anteroom api GET '/v1/queues?limit=5'
  anteroom api PUT /v1/queues/emails '{"rate": {"max": 10, "per": "1s"}}'
  anteroom api GET /openapi.json"#)]
pub struct Api {
    /// GET, POST, PUT or DELETE
    #[arg(value_parser = method)]
    method: Method,
    /// The path and query, such as /v1/queues
    path: String,
    /// The body: JSON, @FILE, or @- for standard input
    #[arg(value_parser = values::json)]
    body: Option<Json>,
    /// Makes a creating call safe to repeat, and lets this command retry it
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

fn method(argument: &str) -> Result<Method, &'static str> {
    argument.to_uppercase().parse().map_err(|_| "the method comes first: GET, POST, PUT or DELETE")
}

impl Api {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { method, path, body, idempotency_key } = self;
        let body = body.map(|body| body.as_str().into());
        match cx.client.raw(RawRequest { method, target: path, body, idempotency_key }).await {
            Ok(answer) if answer.is_empty() => Ok(()),
            Ok(answer) => cx.out.answer(&answer),
            Err(error) => {
                if let Some(problem) = Error::problem(&error) {
                    // The refusal decides the exit code, even if nobody reads this.
                    let _ = cx.out.json_value(problem);
                }
                Err(error.into())
            }
        }
    }
}
