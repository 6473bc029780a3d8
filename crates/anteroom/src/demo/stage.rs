//! What the scenes share: calls with plain JSON, and actors who repeat their parts.

use std::{ops::Range, time::Duration};

use anteroom_client::{Client, Done, Failed, Method, RawRequest, Task};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::task::JoinSet;

/// Dropping it ends all actors.
pub struct Stage {
    pub api: Api,
    actors: JoinSet<()>,
}

/// The admin's calls.
#[derive(Clone)]
pub struct Api(pub Client);

impl Stage {
    pub fn new(client: Client) -> Self {
        Self { api: Api(client), actors: JoinSet::new() }
    }

    /// Plays `part` again and again, with the number of the round.
    pub fn cast<F>(&mut self, part: impl Fn(Api, u64) -> F + Send + 'static)
    where
        F: Future<Output = Result<()>> + Send,
    {
        let api = self.api.clone();
        self.actors.spawn(async move {
            for round in 0.. {
                // The visitor may revoke or delete anything in the console. That spoils one round.
                if part(api.clone(), round).await.is_err() {
                    pause(2.0..4.0).await;
                }
            }
        });
    }

    pub fn worker<F>(&mut self, queue: &'static str, concurrency: usize, handler: fn(Task<Value>) -> F)
    where
        F: Future<Output = Result<Done, Failed>> + Send + 'static,
    {
        self.cast(move |api, _| async move {
            api.0.worker(queue.parse().map_err(anyhow::Error::msg)?).concurrency(concurrency).run(handler).await?;
            Ok(())
        });
    }
}

impl Api {
    pub async fn put(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::PUT, path, Some(body)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::POST, path, Some(body)).await
    }

    pub async fn delete(&self, path: &str) -> Result<Value> {
        self.send(Method::DELETE, path, None).await
    }

    /// The address of a page, with a new token that has this one grant.
    pub async fn link(&self, page: &str, grant: &str) -> Result<String> {
        let issued = self.post("tokens", json!({"user": "you", "grants": [grant]})).await?;
        Ok(format!("{}/{page}#token={}", self.0.url(), field(&issued, "token")?))
    }

    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        let (target, body) = (format!("/v1/{path}"), body.map(|body| body.to_string().into_bytes()));
        Ok(serde_json::from_slice(&self.0.raw(RawRequest { method, target, body, idempotency_key: None }).await?)?)
    }
}

pub fn field<'a>(answer: &'a Value, name: &str) -> Result<&'a str> {
    answer[name].as_str().with_context(|| format!("the answer has no `{name}`"))
}

pub async fn pause(seconds: Range<f64>) {
    let seconds = rand::random_range(seconds);
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

pub fn one_of<'a>(choices: &[&'a str]) -> &'a str {
    choices[rand::random_range(..choices.len())]
}
