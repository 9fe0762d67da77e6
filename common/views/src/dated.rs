//! Events as views show them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::time::Timestamp;
use vppflow_state::{Narrated, Pool};

use crate::Narrative;

/// An event's data, with its `seq` and time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Dated{T}")]
pub struct Dated<T> {
    pub seq: u64,
    pub time: Option<Timestamp>,
    #[serde(flatten)]
    pub data: T,
}

/// The data of the event `seq`, if it is of that type.
#[macro_export]
macro_rules! dated {
    ($pool:expr, $seq:expr, $variant:ident) => {{
        let output = $pool.output($seq);
        match &output.event {
            vppflow_domain::event::Event::$variant(data) => {
                Some($crate::Dated { seq: output.seq, time: output.time, data: data.clone() })
            }
            _ => None,
        }
    }};
}

/// The words on that very event, and so never those on one that it replaced.
pub fn narrative(pool: &Pool<'_>, source_seq: u64) -> Option<Narrative> {
    let filed = dated!(pool, pool.get::<Narrated>(&source_seq)?.0, NarrationFiled)?.data;
    Some(Narrative { text: filed.text, model: filed.model })
}
