//! The document record.

use anteroom_api::{
    Id, Json, Name, Tag, Target, Timestamp,
    documents::{ConversionError, ConversionErrorCode, FileName},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use super::{life, unlocking::Unlocking};
use crate::{
    base::{Clock, KeptFiles, News, Record, Roster, Sorted, Step},
    state::State,
};

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Document {
    #[n(0)]
    pub name: FileName,
    #[n(1)]
    pub size: u64,
    /// In hexadecimal.
    #[n(2)]
    pub sha256: String,
    #[n(3)]
    pub group: Name,
    #[n(4)]
    pub owner: Option<Tag>,
    #[n(5)]
    pub user: Option<Tag>,
    #[n(6)]
    pub key: Option<Tag>,
    #[n(7)]
    pub data: Json,
    #[n(8)]
    pub notify: Option<Target>,
    #[n(9)]
    pub uploaded_at: Timestamp,
    #[n(10)]
    pub stage: Stage,
    #[cbor(skip)]
    #[serde(skip)]
    pub unlocking: Unlocking,
}

#[derive(Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Whether it is queued or converting is its job's to say.
    #[n(0)]
    Pending {
        #[n(0)]
        job: Id,
        #[n(1)]
        pages_ready: u32,
        /// Why the last attempt failed.
        #[n(2)]
        setback: Option<ConversionError>,
    },
    #[n(1)]
    Ended {
        #[n(0)]
        at: Timestamp,
        #[n(1)]
        attempt: u16,
        #[n(2)]
        outcome: Outcome,
    },
}

#[derive(Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[n(0)]
    Ready {
        #[n(0)]
        pages: u32,
        #[n(1)]
        format: String,
    },
    #[n(1)]
    Failed(#[n(0)] ConversionError),
}

/// How documents are divided in the roster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pile {
    Pending,
    Ready,
    Failed,
}

#[derive(Default)]
pub struct Catalogue {
    pub roster: Roster<3>,
    /// Those that failed by the server's own fault, and are tried again at its next start.
    pub unconverted: Sorted<Id>,
    /// In lower case, for searching.
    pub by_name: Sorted<(String, Id)>,
    pub by_group: Sorted<(Name, Id)>,
    pub by_owner: Sorted<(Tag, Id)>,
    pub by_key: Sorted<(Tag, Id)>,
    pub key_holders: Sorted<(Name, Tag), Id>,
}

impl Document {
    pub fn pending(job: Id) -> Stage {
        Stage::Pending { job, pages_ready: 0, setback: None }
    }

    pub fn job(&self) -> Option<Id> {
        if let Stage::Pending { job, .. } = self.stage { Some(job) } else { None }
    }

    pub fn pages(&self) -> Option<u32> {
        if let Stage::Ended { outcome: Outcome::Ready { pages, .. }, .. } = self.stage { Some(pages) } else { None }
    }

    pub fn pages_ready(&self) -> u32 {
        if let Stage::Pending { pages_ready, .. } = self.stage { pages_ready } else { self.pages().unwrap_or(0) }
    }

    pub fn error(&self) -> Option<&ConversionError> {
        if let Stage::Ended { outcome: Outcome::Failed(error), .. } = &self.stage { Some(error) } else { None }
    }

    pub fn ended_at(&self) -> Option<Timestamp> {
        if let Stage::Ended { at, .. } = self.stage { Some(at) } else { None }
    }

    fn pile(&self) -> Pile {
        match self.error() {
            Some(_) => Pile::Failed,
            None if self.job().is_some() => Pile::Pending,
            None => Pile::Ready,
        }
    }
}

impl Record for Document {
    type Index = Catalogue;

    fn file(&self, id: Id, catalogue: &mut Catalogue, member: bool) {
        catalogue.by_name.set((self.name.to_lowercase(), id), member);
        catalogue.by_group.set((self.group.clone(), id), member);
        if let Some(owner) = &self.owner {
            catalogue.by_owner.set((owner.clone(), id), member);
        }
        if let Some(key) = &self.key {
            catalogue.by_key.set((key.clone(), id), member);
            catalogue.key_holders.put((self.group.clone(), key.clone()), member.then_some(id));
        }
    }

    fn index(&self, id: Id, catalogue: &mut Catalogue, member: bool, _: &Clock) {
        catalogue.roster.set(self.pile() as usize, id, member);
        if let Some(ConversionErrorCode::NoConverter | ConversionErrorCode::Storage) =
            self.error().map(|error| error.code)
        {
            catalogue.unconverted.set(id, member);
        }
    }

    fn on_news(state: &mut State, id: Id, news: News, step: &mut Step) {
        life::hear(state, id, news, step);
    }

    fn files(&self) -> Option<KeptFiles> {
        Some(KeptFiles { sha256: self.sha256.clone(), has_preview: self.pages().is_some() })
    }

    fn weight(&self) -> usize {
        let tags: usize = [&self.owner, &self.user, &self.key].into_iter().flatten().map(|tag| 60 + tag.len()).sum();
        let error = self.error().map_or(0, |error| error.detail.len());
        230 + 2 * self.name.len() + self.group.len() + self.data.as_str().len() + tags + error
    }
}
