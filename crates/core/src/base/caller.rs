//! What a caller may do.

use std::sync::{Arc, LazyLock};

use anteroom_api::{
    Code, Id, Name, Pattern, Problem, Tag,
    tokens::{Action, Grant, Noun},
};

use super::{Result, Steady};

static EVERY_NAME: Pattern = Pattern::Prefix(String::new());
static ADMIN: LazyLock<Arc<Rights>> =
    LazyLock::new(|| Arc::new(Rights { user: None, grants: vec![Grant::Admin], expires_at: None }));

pub struct Rights {
    /// `None` for the admin token.
    pub user: Option<Tag>,
    pub grants: Vec<Grant>,
    pub expires_at: Option<Steady>,
}

/// Somebody whose token has been checked.
pub struct Caller {
    /// `None` for the admin token.
    pub token: Option<Id>,
    pub rights: Arc<Rights>,
}

impl Caller {
    pub fn admin() -> Self {
        Self { token: None, rights: Arc::clone(&ADMIN) }
    }

    pub fn user(&self) -> Option<&Tag> {
        self.rights.user.as_ref()
    }

    /// The names on which the caller may do `action`.
    pub fn patterns(&self, noun: Noun, action: Action) -> impl Iterator<Item = &Pattern> {
        self.rights.grants.iter().filter_map(move |grant| match grant {
            Grant::Admin => Some(&EVERY_NAME),
            Grant::On { noun: own, names, action: allowed } => {
                (*own == noun && allowed.includes(action)).then_some(names)
            }
            Grant::IssueTokens | Grant::Metrics => None,
        })
    }

    pub fn may(&self, noun: Noun, name: &str, action: Action) -> bool {
        self.patterns(noun, action).any(|names| names.matches(name))
    }

    /// Whether the caller manages `name`, or may do `action` there and is the `user` that an object belongs to.
    pub fn may_handle(&self, noun: Noun, name: &str, action: Action, user: Option<&Tag>) -> bool {
        self.may(noun, name, if user.is_some() && user == self.user() { action } else { Action::Manage })
    }

    /// Refuses alike whether or not something of that name exists.
    pub fn require(&self, noun: Noun, name: &Name, action: Action) -> Result<()> {
        if self.may(noun, name, action) { Ok(()) } else { Err(lacks(format!("{noun}/{name}:{action}"))) }
    }

    /// For calls by id and for lists: the caller must be allowed `action` on some name.
    pub fn require_some(&self, noun: Noun, action: Action) -> Result<()> {
        self.patterns(noun, action).next().map(drop).ok_or_else(|| lacks(format!("{noun}/NAME:{action}")))
    }

    /// Whether the caller can do everything that `grant` allows.
    pub fn covers(&self, grant: &Grant) -> bool {
        match grant {
            Grant::On { noun, names, action } => self.patterns(*noun, *action).any(|own| own.covers(names)),
            plain => self.rights.grants.iter().any(|own| own == plain || *own == Grant::Admin),
        }
    }

    pub fn require_grant(&self, grant: &Grant) -> Result<()> {
        if self.covers(grant) { Ok(()) } else { Err(lacks(grant)) }
    }
}

fn lacks(grant: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Forbidden, format!("this token lacks the grant `{grant}`"))
}
