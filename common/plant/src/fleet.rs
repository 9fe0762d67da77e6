//! The resources of a pool.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::connection::GridConnection;
use vppflow_domain::id::Id;
use vppflow_domain::limits::{CONNECTIONS_IN_A_POOL, check_count, check_distinct};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;

use crate::{Connections, check_trips, unknown_connection};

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

/// Refuses resources and connections whose limits contradict each other. `resources` are the
/// message's, and `connections` all that there are.
pub fn check_limits(
    resources: &[Resource],
    connections: &Connections,
    minutes: u16,
) -> Result<(), Refusal> {
    connections.check_tree()?;
    for (at, resource) in resources.iter().enumerate() {
        let (path, id) = (format!("resources[{at}]"), resource.connection_id.as_ref());
        resource.check(minutes, &path)?;
        if let Some(id) = id.filter(|id| !connections.0.contains_key(*id)) {
            return Err(unknown_connection(id, format_args!("{path}.connection_id")));
        }
        check_trips(resource, minutes, |slot| connections.import_room(resource, slot), &path)?;
    }
    Ok(())
}

/// Refuses a message's connections, each taken alone.
pub fn check_connections(connections: &[GridConnection], minutes: u16) -> Result<(), Refusal> {
    check_count(connections.len(), CONNECTIONS_IN_A_POOL, "connections")?;
    check_distinct(connections.iter().map(|it| &it.id), "connections")?;
    let check =
        |(at, it): (usize, &GridConnection)| it.check(minutes, &format!("connections[{at}]"));
    connections.iter().enumerate().try_for_each(check)
}

/// Of the resource at that place in its message.
pub fn efficiency_missing(id: &Id, at: usize) -> Refusal {
    let path = format!("resources[{at}].energy.round_trip_efficiency");
    Refusal::at(
        Code::MissingField,
        path,
        format!("is missing, and {id} states no other efficiency"),
    )
    .remedy("Give it, such as 0.88 for a grid battery, or `charge_efficiency` for a store that only charges.")
}
