//! Which of a fleet's resources something concerns.

use std::collections::BTreeSet;

use vppflow_domain::id::Id;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Fleet,
    Only(BTreeSet<Id>),
}

impl Default for Scope {
    fn default() -> Self {
        Self::Only(BTreeSet::new())
    }
}

impl Scope {
    pub fn has(&self, resource: &Id) -> bool {
        match self {
            Self::Fleet => true,
            Self::Only(ids) => ids.contains(resource),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Only(ids) if ids.is_empty())
    }

    pub fn add<'a>(&mut self, more: impl IntoIterator<Item = &'a Id>) {
        if let Self::Only(ids) = self {
            ids.extend(more.into_iter().cloned());
        }
    }

    pub fn and(mut self, other: &Self) -> Self {
        let Self::Only(more) = other else { return Self::Fleet };
        self.add(more);
        self
    }
}
