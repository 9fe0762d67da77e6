//! What the workers tell a pool about its streams.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Says that a durable consumer is too far behind for the archive to wait for it much longer, or no
/// longer is. The workers send it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveNotice {
    pub stream: String,
    pub consumer: String,
    /// How many messages it has yet to read. 0 resolves the alert.
    pub waiting: u64,
}
