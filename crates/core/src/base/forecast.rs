//! What a PUT would change, which a setup asks before it makes any.

use std::collections::{BTreeMap, BTreeSet};

use anteroom_api::setup::SettingChange;
use serde::Serialize;

use super::{Op, Result, Step};
use crate::state::State;

/// A PUT that can tell what it would do.
pub trait Foreseeable: Op {
    /// Changes nothing, and refuses whatever `run` would refuse, a full server apart.
    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast>;
}

pub struct Forecast {
    /// `None` if there is no such object yet.
    pub before: Option<Description>,
    pub after: Description,
    pub changes: bool,
}

impl Forecast {
    pub fn of(before: Option<Description>, after: Description) -> Self {
        Self { changes: before.as_ref() != Some(&after), before, after }
    }

    pub fn differences(self) -> Vec<SettingChange> {
        let (Description(before), Description(after)) = (self.before.unwrap_or_default(), self.after);
        let fields: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let difference = |field: &String| {
            let [from, to] = [&before, &after].map(|side| side.get(field).map(|(shown, _)| shown.clone()));
            SettingChange { field: field.clone(), from, to }
        };
        fields.into_iter().filter(|field| before.get(*field) != after.get(*field)).map(difference).collect()
    }
}

/// The settings that are set: each as it is shown, and with whatever else tells it from another.
#[derive(Default, PartialEq)]
pub struct Description(BTreeMap<String, (String, String)>);

fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("settings are plain data")
}

impl Description {
    /// Takes the fields of a struct.
    pub fn of(settings: &impl Serialize) -> Self {
        let fields: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(&text(settings)).expect("settings are an object");
        Self(fields.into_iter().map(|(field, value)| (field, (value.to_string(), String::new()))).collect())
    }

    pub fn show(&mut self, field: impl Into<String>, value: Option<impl Serialize>) {
        self.0.extend(value.map(|value| (field.into(), (text(&value), String::new()))));
    }

    /// Adds a setting whose value is compared, and for which `remark` is shown.
    pub fn hide(&mut self, field: impl Into<String>, remark: &str, value: Option<impl Serialize>) {
        self.0.extend(value.map(|value| (field.into(), (format!("({remark})"), text(&value)))));
    }
}
