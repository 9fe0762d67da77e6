//! The resources of a pool.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fleet(pub BTreeMap<Id, Arc<Resource>>);

impl Fleet {
    /// The resource that an input names at `path`.
    pub fn find(&self, id: &Id, path: impl Display) -> Result<&Resource, Refusal> {
        self.0.get(id).map(Arc::as_ref).ok_or_else(|| unknown_resource(id, path))
    }
}

pub fn unknown_resource(id: &Id, path: impl Display) -> Refusal {
    Refusal::at(Code::UnknownResource, path, format!("names {id}, which is not in the pool"))
        .remedy("Check the id against the `resources` view.")
}
