//! An event as it is published: a CloudEvent with its place in its pool's order.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::event::Event;
use crate::time::Timestamp;

/// An event, numbered, with the time and name of the input that caused it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub seq: u64,
    pub time: Option<Timestamp>,
    /// `<kind>/<id>` of the input.
    pub cause: String,
    pub event: Event,
}

impl Output {
    pub fn to_cloud_event(&self, pool: &str) -> CloudEvent {
        self.with_data(pool, self.event.data())
    }

    /// The same, where its data is in JSON already.
    pub fn with_data<D>(&self, pool: &str, data: D) -> CloudEvent<D> {
        CloudEvent {
            specversion: "1.0".into(),
            id: format!("{pool}-{}", self.seq),
            source: format!("/vppflow/{pool}"),
            event_type: self.event.name().into(),
            time: self.time,
            seq: self.seq,
            cause: self.cause.clone(),
            data: Some(data),
            dataref: None,
        }
    }
}

/// CloudEvents 1.0 in JSON. It reads and writes the same bytes, whatever the type of event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CloudEvent<D = Box<RawValue>> {
    pub specversion: String,
    pub id: String,
    pub source: String,
    #[serde(rename = "type")]
    pub event_type: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    pub seq: u64,
    pub cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<D>,
    /// Where the data is, when it is too large for one message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dataref: Option<String>,
}

impl<D: Serialize> CloudEvent<D> {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("messages have text keys and no floats")
    }
}

impl CloudEvent {
    /// The typed event. It fails for a type that this release does not know, and on a `dataref`.
    pub fn event(&self) -> serde_json::Result<Event> {
        let event_type = serde_json::to_string(&self.event_type)?;
        let data = self.data.as_deref().unwrap_or(RawValue::NULL);
        serde_json::from_str(&format!(r#"{{"type":{event_type},"data":{data}}}"#))
    }
}
