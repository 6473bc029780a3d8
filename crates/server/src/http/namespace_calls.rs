//! The calls on namespaces and nodes themselves, which no single core could answer.

use std::sync::Arc;

use anteroom_api::{
    Call, Code, MAX_BATCH, Page, Problem,
    namespaces::{DeleteNamespace, GetNamespace, ListNamespaces, Namespace, SetNamespace},
    nodes::{ListNodes, Node},
    parse,
};
use anteroom_core::{Credential, page};

use super::{
    answer::{self, Response},
    request::Arrived,
};
use crate::{engine::Answered, namespaces::Namespaces};

type Outcome<A> = Result<Answered<A>, Problem>;

pub trait NamespaceCall: Call {
    /// Whether only the node that owns the namespace in the path can answer.
    const NEEDS_OWNER: bool = false;

    fn run(self, namespaces: &Namespaces) -> impl Future<Output = Outcome<Self::Answer>> + Send;
}

/// Needs no engine, since a node may have none.
pub async fn serve<C: NamespaceCall>(request: Arrived<'_>) -> Result<Response, Problem> {
    request.require_admin("work on namespaces and nodes")?;
    let (app, query) = (Arc::clone(request.app), request.query());
    let body = app.bodies.read(request.body, &Credential::Admin, C::LANE).await?;
    let call: C = parse::call(request.params, query, &body.bytes)?;
    // A task of its own, so that a client that leaves cannot stop it halfway.
    let task = tokio::spawn(async move { Ok(answer::success(C::SUCCESS, &call.run(&app.namespaces).await?, None)) });
    task.await.unwrap_or_else(|_| Err(Problem::new(Code::OutcomeUnknown, "the call was cut short; repeat it")))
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
        let listed = namespaces.list(after, MAX_BATCH + 1).await?;
        let mut rest = listed.iter();
        let names = |_| listed.iter().map(|namespace| namespace.name.clone());
        let answer = page(None, self.query.limit, names, |_| Some(namespaces.counted(rest.next()?.clone())))?;
        Ok(Answered { answer, created: false })
    }
}

impl NamespaceCall for DeleteNamespace {
    const NEEDS_OWNER: bool = true;

    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        let answer = namespaces.describe(&self.name).await?;
        namespaces.delete(&self.name).await?;
        Ok(Answered { answer, created: false })
    }
}

impl NamespaceCall for ListNodes {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Page<Node>> {
        let nodes = namespaces.nodes().await?;
        let places = |after: Option<usize>| after.map_or(0, |place| place.saturating_add(1))..nodes.len();
        let answer = page(self.query.cursor.as_ref(), self.query.limit, places, |place| nodes.get(*place).cloned())?;
        Ok(Answered { answer, created: false })
    }
}
