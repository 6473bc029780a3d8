//! The calls on namespaces and nodes themselves, which no single core could answer.

use std::sync::Arc;

use anteroom_api::{
    Call, Code, Name, Page, Problem,
    namespaces::{DeleteNamespace, GetNamespace, ListNamespaces, Namespace, SetNamespace},
    nodes::{ListNodes, Node},
    parse,
};
use anteroom_core::{Credential, page};
use http::request::Parts;

use super::{
    Admitted, App,
    answer::{self, Response},
    body::Incoming,
    routes::Answering,
};
use crate::{engine::Answered, namespaces::Namespaces};

type Outcome<A> = Result<Answered<A>, Problem>;

pub trait NamespaceCall: Call {
    fn run(self, namespaces: &Namespaces) -> impl Future<Output = Outcome<Self::Answer>> + Send;
}

/// Which node of a cluster can answer one of these calls.
pub enum Scope {
    AnyNode,
    Owner(Name),
}

/// `None` for every other call.
pub fn scope(app: &App, head: &Parts) -> Option<Scope> {
    let (route, params) = app.routes.find(head).ok()?;
    match route.call {
        DeleteNamespace::NAME => Some(params[0].parse().map_or(Scope::AnyNode, Scope::Owner)),
        SetNamespace::NAME | GetNamespace::NAME | ListNamespaces::NAME | ListNodes::NAME => Some(Scope::AnyNode),
        _ => None,
    }
}

/// Serves the admin's call that has a [`scope`], on a node that may have no engine at all.
pub async fn serve(app: &Arc<App>, head: &Parts, body: &mut Incoming) -> Result<Response, Problem> {
    let (route, params) = app.routes.find(head)?;
    let body = app.bodies.read(body, &Credential::Admin, route.lane).await?;
    let start = match route.call {
        DeleteNamespace::NAME => start::<DeleteNamespace>,
        SetNamespace::NAME => start::<SetNamespace>,
        GetNamespace::NAME => start::<GetNamespace>,
        ListNamespaces::NAME => start::<ListNamespaces>,
        _ => start::<ListNodes>,
    };
    let params: Vec<&str> = params.iter().map(AsRef::as_ref).collect();
    start(app, head, &params, &body.bytes)?.await
}

pub fn handle<C: NamespaceCall>(request: &Admitted<'_>) -> Result<Answering, Problem> {
    if !matches!(request.credential, Credential::Admin) {
        return Err(Problem::new(Code::Forbidden, "only the server's admin token can work on namespaces and nodes"));
    }
    start::<C>(request.app, request.head, request.params, request.body)
}

fn start<C: NamespaceCall>(app: &Arc<App>, head: &Parts, params: &[&str], body: &[u8]) -> Result<Answering, Problem> {
    let call = C::assemble(params, parse::query(head.uri.query().unwrap_or_default())?, parse::body(body)?)?;
    let app = Arc::clone(app);
    // A task of its own, so that a client that leaves cannot stop it halfway.
    let task = tokio::spawn(async move { Ok(answer::success(C::SUCCESS, &call.run(&app.namespaces).await?, None)) });
    Ok(Box::pin(async {
        task.await.unwrap_or_else(|_| Err(Problem::new(Code::OutcomeUnknown, "the call was cut short; repeat it")))
    }))
}

impl NamespaceCall for SetNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        let created = namespaces.create(self.name.clone()).await?;
        Ok(Answered { answer: namespaces.describe(&self.name).await?, created })
    }
}

impl NamespaceCall for GetNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        Ok(Answered { answer: namespaces.describe(&self.name).await?, created: false })
    }
}

impl NamespaceCall for ListNamespaces {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Page<Namespace>> {
        let after = self.query.cursor.as_ref().map(|cursor| cursor.key()).transpose()?.flatten();
        let mut listed = namespaces.list(after).await?;
        let names: Vec<_> = listed.keys().cloned().collect();
        let answer = page(None, self.query.limit, |_| names.into_iter(), |name| listed.remove(name))?;
        Ok(Answered { answer, created: false })
    }
}

impl NamespaceCall for DeleteNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        let answer = namespaces.describe(&self.name).await?;
        namespaces.delete(&self.name).await?;
        Ok(Answered { answer, created: false })
    }
}

impl NamespaceCall for ListNodes {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Page<Node>> {
        if let Some(cluster) = &namespaces.cluster {
            cluster.refresh().await;
        }
        let nodes = namespaces.nodes()?;
        let places = |after: Option<usize>| after.map_or(0, |place| place.saturating_add(1))..nodes.len();
        let answer = page(self.query.cursor.as_ref(), self.query.limit, places, |place| nodes.get(*place).cloned())?;
        Ok(Answered { answer, created: false })
    }
}
