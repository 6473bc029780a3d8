//! The calls on namespaces themselves, which no single core could answer.

use std::sync::Arc;

use anteroom_api::{
    Call, Code, Name, Page, Problem,
    namespaces::{DeleteNamespace, GetNamespace, ListNamespaces, Namespace, SetNamespace},
};
use anteroom_core::{Credential, page};

use super::{
    Admitted, answer,
    routes::{Answering, read_call},
};
use crate::{engine::Answered, namespaces::Namespaces};

type Outcome<A> = Result<Answered<A>, Problem>;

pub trait NamespaceCall: Call {
    fn run(self, namespaces: &Namespaces) -> impl Future<Output = Outcome<Self::Answer>> + Send;
}

pub fn handle<C: NamespaceCall>(request: &Admitted<'_>) -> Result<Answering, Problem> {
    if !matches!(request.credential, Credential::Admin) {
        return Err(Problem::new(Code::Forbidden, "only the server's admin token can work on namespaces"));
    }
    let (call, app) = (read_call::<C>(request)?, Arc::clone(request.app));
    // A task of its own, so that a client that leaves cannot stop it halfway.
    let task = tokio::spawn(async move { Ok(answer::success(C::SUCCESS, &call.run(&app.namespaces).await?, None)) });
    Ok(Box::pin(async {
        task.await.unwrap_or_else(|_| Err(Problem::new(Code::OutcomeUnknown, "the call was cut short; repeat it")))
    }))
}

fn view(namespaces: &Namespaces, name: &Name) -> Result<Namespace, Problem> {
    let engine = namespaces.get(name).ok_or_else(|| Problem::not_found("namespace", name))?;
    Ok(Namespace { name: name.clone(), records: engine.records().unwrap_or_default() as u64 })
}

impl NamespaceCall for SetNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        let created = namespaces.create(self.name.clone()).await?;
        Ok(Answered { answer: view(namespaces, &self.name)?, created })
    }
}

impl NamespaceCall for GetNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        Ok(Answered { answer: view(namespaces, &self.name)?, created: false })
    }
}

impl NamespaceCall for ListNamespaces {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Page<Namespace>> {
        let names = |after: Option<Name>| {
            std::iter::successors(namespaces.name_after(after.as_ref()), |name| namespaces.name_after(Some(name)))
        };
        let answer = page(self.query.cursor.as_ref(), self.query.limit, names, |name| view(namespaces, name).ok())?;
        Ok(Answered { answer, created: false })
    }
}

impl NamespaceCall for DeleteNamespace {
    async fn run(self, namespaces: &Namespaces) -> Outcome<Namespace> {
        let answer = view(namespaces, &self.name)?;
        namespaces.delete(&self.name).await?;
        Ok(Answered { answer, created: false })
    }
}
