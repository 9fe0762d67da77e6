//! What `vppflow gateway check` learns of a unit, or of one of its resources.

use serde::Serialize;
use vppflow_domain::id::Id;

use crate::readings::{Sample, decimal};

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub resource_id: Option<Id>,
    /// Positive is delivery.
    pub mw: Option<String>,
    pub stored_mwh: Option<String>,
    pub fault: Option<String>,
    /// What else was read, a line each.
    pub notes: Vec<String>,
    /// Why the gateway could not serve it as the file says, a sentence each.
    pub errors: Vec<String>,
}

impl Finding {
    pub(crate) fn of(resource: &Id, Sample { mw, stored_mwh, fault }: Sample) -> Self {
        let (mw, stored_mwh) = (mw.map(decimal), stored_mwh.map(decimal));
        Self { resource_id: Some(resource.clone()), mw, stored_mwh, fault, ..Self::default() }
    }

    pub(crate) fn error(resource: Option<&Id>, error: String) -> Self {
        Self { resource_id: resource.cloned(), errors: vec![error], ..Self::default() }
    }
}
