//! How grants are written.

use std::{fmt, str::FromStr};

use serde::Serialize;

use crate::{
    Id, Pattern,
    values::text::{display_as_word, quoted, stored_as_text, text_value},
};

/// One right of a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    /// Everything, within the token's namespace.
    Admin,
    /// Making and revoking tokens no stronger or longer-lived than this one.
    IssueTokens,
    /// Reading `/metrics`.
    Metrics,
    /// `KIND/NAME:ACTION`.
    On { noun: Noun, names: Pattern, action: Action },
}
text_value!(Grant, "a grant: `KIND/NAME:ACTION`, where NAME may end in `*`; `tokens:issue`; `metrics`; or `admin`", {});
stored_as_text!(Grant);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Noun {
    Queues,
    Mailboxes,
    Pools,
    Schedules,
    /// Named by their group.
    Documents,
    /// One document, named by its id.
    Document,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Put,
    Work,
    Send,
    Read,
    Watch,
    Join,
    Upload,
    View,
    /// Includes the other actions of its noun.
    Manage,
}
display_as_word!(Noun, Action);

impl Noun {
    pub const ALL: &[Self] =
        &[Self::Queues, Self::Mailboxes, Self::Pools, Self::Schedules, Self::Documents, Self::Document];

    pub fn actions(self) -> &'static [Action] {
        match self {
            Self::Queues => &[Action::Put, Action::Work, Action::Manage],
            Self::Mailboxes => &[Action::Send, Action::Read, Action::Watch, Action::Manage],
            Self::Pools => &[Action::Join, Action::Manage],
            Self::Schedules => &[Action::Read, Action::Manage],
            Self::Documents => &[Action::Upload, Action::View, Action::Read, Action::Manage],
            Self::Document => &[Action::View, Action::Read],
        }
    }
}

impl Action {
    /// Whether a grant of this action also allows `other`.
    pub fn includes(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Manage, _) | (Self::Read, Self::View))
    }
}

fn one_of<T: Copy + fmt::Display>(choices: &[T], text: &str, what: &str) -> Result<T, String> {
    choices.iter().copied().find(|choice| choice.to_string() == text).ok_or_else(|| {
        let choices: Vec<_> = choices.iter().map(T::to_string).collect();
        format!("{} is not {what}: use one of {}", quoted(text), choices.join(", "))
    })
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "admin" => return Ok(Self::Admin),
            "metrics" => return Ok(Self::Metrics),
            "tokens:issue" => return Ok(Self::IssueTokens),
            _ => {}
        }
        // A name may hold both separators, so the first slash and the last colon count.
        let parts = text.split_once('/').and_then(|(noun, rest)| Some((noun, rest.rsplit_once(':')?)));
        let Some((noun, (names, action))) = parts else {
            return Err(format!(
                "{} is not a grant: write KIND/NAME:ACTION such as `queues/emails:put`, or `tokens:issue`, `metrics` or `admin`",
                quoted(text)
            ));
        };
        let noun = one_of(Noun::ALL, noun, "a kind of grant")?;
        let action = one_of(noun.actions(), action, &format!("an action on {noun}"))?;
        if noun == Noun::Document {
            names.parse::<Id>().map_err(|why| format!("{why}; for a group of documents write `documents/`"))?;
        }
        Ok(Self::On { noun, names: names.parse()?, action })
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Admin => f.write_str("admin"),
            Self::Metrics => f.write_str("metrics"),
            Self::IssueTokens => f.write_str("tokens:issue"),
            Self::On { noun, names, action } => write!(f, "{noun}/{names}:{action}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grants_read_back_and_mistakes_name_the_choices() {
        for text in ["admin", "tokens:issue", "queues/*:put", "mailboxes/home/a:b*:read", "pools/lab:manage"] {
            assert_eq!(text.parse::<Grant>().unwrap().to_string(), text);
        }
        assert!("queues/a:send".parse::<Grant>().unwrap_err().contains("put, work, manage"));
        assert!("queue/a:put".parse::<Grant>().unwrap_err().contains("queues"));
        assert!("queues/*a:put".parse::<Grant>().is_err());
    }
}
