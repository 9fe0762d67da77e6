//! All that the streams hold about one input. Nothing in it has been checked yet.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use vppflow_domain::time::Timestamp;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exhibit {
    pub(super) input_seq: u64,
    pub(super) input: Option<Input>,
    /// The journal's own bytes, since those are what was hashed.
    pub(super) decision: Option<Box<RawValue>>,
    pub(super) published: Vec<Published>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    pub(super) kind: String,
    /// When the stream stored it.
    pub(super) at: Timestamp,
    pub(super) body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    Text(String),
    Hex(#[serde(with = "hex")] Vec<u8>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Published {
    pub(super) topic: String,
    /// With its data in place of a `dataref`, unless that data is lost.
    pub(super) event: Box<RawValue>,
}

impl Body {
    pub(super) fn of(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|other| Self::Hex(other.into_bytes()), Self::Text)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Hex(bytes) => bytes,
        }
    }
}

impl Exhibit {
    /// The input's name where its decision cannot give it: what its events call it, or its kind.
    pub(super) fn cause(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Caused {
            cause: String,
        }
        let told = self
            .published
            .last()
            .and_then(|it| serde_json::from_str::<Caused>(it.event.get()).ok());
        told.map(|it| it.cause).or_else(|| Some(self.input.as_ref()?.kind.clone()))
    }
}
