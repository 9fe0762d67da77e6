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
        let figures = [("mw", mw), ("stored_mwh", stored_mwh)];
        let unreadable = figures.iter().filter(|(_, it)| it.is_some_and(f64::is_nan));
        let errors =
            unreadable.map(|(field, _)| format!("its `{field}` is not a number.")).collect();
        let [mw, stored_mwh] = figures.map(|(_, it)| it.filter(|it| !it.is_nan()).map(decimal));
        let resource_id = Some(resource.clone());
        Self { resource_id, mw, stored_mwh, fault, errors, notes: Vec::new() }
    }

    pub(crate) fn error(resource: Option<&Id>, error: String) -> Self {
        Self { resource_id: resource.cloned(), errors: vec![error], ..Self::default() }
    }
}
