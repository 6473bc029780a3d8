//! What a ticket asks for, and which resources fit it.

use std::{
    ops::Deref,
    sync::{Arc, LazyLock},
};

use anteroom_api::{Name, Tag, pools as api};
use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use serde::{Deserialize, Serialize};

use crate::base::{Limits, Result, limits::within_size};

/// The label under which every resource has its name.
pub const NAME: &str = "name";

/// Cheap to clone, since indexes hold copies.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "api::Labels")]
pub struct Labels(Arc<api::Labels>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
pub struct Wish {
    #[n(0)]
    pub labels: Labels,
    #[n(1)]
    pub count: usize,
}

impl Wish {
    pub fn of(new: &api::NewTicket) -> Self {
        Self { labels: new.labels.clone().unwrap_or_default().into(), count: new.count.unwrap_or(1) as usize }
    }

    pub fn fits(&self, profile: &Profile) -> bool {
        self.labels.iter().all(|(label, wanted)| match &**label {
            NAME => **wanted == *profile.name,
            _ => profile.labels.get(label) == Some(wanted),
        })
    }
}

/// All that a wish can ask about a resource.
#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
pub struct Profile {
    #[n(0)]
    pub name: Name,
    #[n(1)]
    pub labels: Labels,
}

impl Profile {
    /// With its name among them.
    pub fn all_labels(&self) -> impl Iterator<Item = (Tag, Tag)> {
        static NAME_LABEL: LazyLock<Tag> = LazyLock::new(|| NAME.parse().expect("it is a valid label"));
        let own = self.labels.iter().map(|(label, value)| (label.clone(), value.clone()));
        own.chain([(NAME_LABEL.clone(), self.name.clone().into())])
    }
}

pub fn check_labels(labels: Option<&api::Labels>, limits: &Limits) -> Result<()> {
    let bytes = labels.into_iter().flatten().map(|(label, value)| label.len() + value.len()).sum();
    within_size("labels", bytes, limits.field)
}

impl Labels {
    /// About how much memory they take.
    pub fn weight(&self) -> usize {
        self.iter().map(|(label, value)| 80 + label.len() + value.len()).sum()
    }
}

impl From<api::Labels> for Labels {
    fn from(labels: api::Labels) -> Self {
        Self(Arc::new(labels))
    }
}

impl Deref for Labels {
    type Target = api::Labels;

    fn deref(&self) -> &api::Labels {
        &self.0
    }
}

impl<C> Encode<C> for Labels {
    fn encode<W: encode::Write>(&self, to: &mut Encoder<W>, context: &mut C) -> Result<(), encode::Error<W::Error>> {
        api::Labels::encode(self, to, context)
    }
}

impl<C> Decode<'_, C> for Labels {
    fn decode(from: &mut Decoder<'_>, context: &mut C) -> Result<Self, decode::Error> {
        api::Labels::decode(from, context).map(Self::from)
    }
}

impl Serialize for Labels {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        api::Labels::serialize(self, serializer)
    }
}
