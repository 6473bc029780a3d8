use anteroom_client::api::NAMESPACE_HEADER;
use anteroom_testkit::routes::{Objects, Route};
use anteroom_testkit::{Calls, text};
use anyhow::{Result, bail};
use serde_json::json;

use crate::net::http::Request;
use crate::options::Options;
use crate::sample::Sample;
use crate::stage::previews::{self, Previews};
use crate::stage::{self, Conditions, GROUPED, PLAIN, SIZES, Stage};
use crate::tenfold::Times;

const REPLACE_TOKEN: &str = "ReplaceAdminToken";

/// A change is made to fresh objects each time, so there are fewer of them.
fn turns(options: &Options, route: &Route) -> usize {
    let writes = 2 * options.rounds() as usize + 1;
    if route.method == "GET" { 3 * writes } else { writes }
}

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "One connection makes each call of the OpenAPI document in turn, and the figure is its median time. Each \
         change has fresh objects. Page images and texts are cached after their first reading, and the namespace that is \
         exported and imported has one object of each kind. {}\n",
        stage::describe_large(options),
    );
    let more = [
        ("SQLite, TLS and keys", Conditions { tls: true, keys: true, ..PLAIN }),
        ("SQLite, 5 ms sync", Conditions { slow_disk: true, ..PLAIN }),
    ];
    let columns = [&SIZES[..], &more].concat();
    stage::tabulate(options, "Call", &columns, async |stage, is_first| measure(options, stage, is_first).await).await
}

async fn measure(options: &Options, mut stage: Stage, is_first: bool) -> Result<Sample> {
    let routes = Route::every(&stage.admin);
    let props = Props::make(&stage)?;
    stage.grow(options);
    let mut planned = Vec::new();
    for route in routes.iter().filter(|route| route.name != REPLACE_TOKEN) {
        let name: &str = route.name.clone().leak();
        for turn in 0..turns(options, route) {
            let (mut request, body) = props.request(&stage, route, &format!("{name}-{turn}"))?;
            if stage.conditions.keys && route.parameters("header").iter().any(|(name, _)| *name == "Idempotency-Key") {
                request = request.with_header("idempotency-key", planned.len());
            }
            planned.push((turn, name, request, body));
        }
    }
    // The calls take turns, which spreads the machine's slow moments over all of them.
    planned.sort_by_key(|(turn, ..)| *turn);
    stage.impose().await?;

    let (mut connection, mut times) = (stage.server.connect().await?, Times::default());
    for (_, name, request, body) in &planned {
        times.of(name, connection.perform(request, body)).await?;
    }
    for route in routes.iter().filter(|route| is_first && route.name == REPLACE_TOKEN) {
        let server = stage.server_with_own_token();
        for _ in 0..turns(options, route) {
            let admin = server.admin();
            times.of(REPLACE_TOKEN, async { Ok(admin.send("POST", &route.path, "").expect(200)) }).await?;
        }
    }
    Ok(times.medians())
}

/// What many requests share.
struct Props {
    /// For reading.
    objects: Objects,
    previews: Previews,
    pass: String,
    export: Vec<u8>,
}

impl Props {
    fn make(Stage { admin, .. }: &Stage) -> Result<Self> {
        admin.put("/v1/pools/checked", json!({"alive_timeout": "1h", "resources": [{"name": "bench"}]})).expect(201);
        let ticket = admin.post("/v1/pools/checked/tickets", json!({})).expect(201);
        let exported = admin.namespace("exported");
        Objects::fill(&exported, "exported", "things");
        Ok(Self {
            objects: Objects::fill(admin, "default", GROUPED),
            previews: Previews::make(admin)?,
            pass: text(&ticket["pass"]).to_owned(),
            export: exported.get("/v1/export").bytes,
        })
    }

    /// A request with its body. Whatever it needs is made under the name `fresh`.
    fn request(&self, stage: &Stage, route: &Route, fresh: &str) -> Result<(Request, Vec<u8>)> {
        let request =
            |target: &str| Request::new(&format!("{} {target}", route.method), Some(&stage.server.admin_token));
        if !route.has_example() {
            let plain = request(&route.path);
            return Ok(match &*route.name {
                "GetCaller" | "GetMetrics" => (plain, Vec::new()),
                "CheckPass" => {
                    (Request::new("GET /v1/pools/checked/resources/bench/check", Some(&self.pass)), Vec::new())
                }
                "Export" => (plain.with_header(NAMESPACE_HEADER, "exported"), Vec::new()),
                "Import" => {
                    stage.admin.namespace(fresh);
                    (plain.with_header(NAMESPACE_HEADER, fresh), self.export.clone())
                }
                other => bail!("{other} has no timing"),
            });
        }
        let shared = self.objects.clone();
        let objects = match (&*route.method, route.needs_conversion(), route.is_servers_own()) {
            ("GET", true, _) => Objects { document: self.previews.ready.clone(), ..shared },
            ("GET", ..) => shared,
            (_, true, _) => Objects { document: self.previews.locked()?, ..shared },
            (method, _, true) => {
                if method == "DELETE" {
                    stage.admin.namespace(fresh);
                }
                Objects { namespace: fresh.to_owned(), ..shared }
            }
            _ => Objects::fill(&stage.admin, "default", fresh),
        };
        let example = route.example(&objects);
        let mut request = request(&example.target());
        if route.needs_conversion() {
            request = request.with_header(NAMESPACE_HEADER, previews::NAMESPACE);
        }
        Ok((request, example.text().into()))
    }
}
