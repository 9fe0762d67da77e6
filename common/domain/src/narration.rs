//! A review or a day's situation in a model's words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::spelt_as_in_json;
use crate::time::Date;

/// A text about one event. It is shown beside that event, and decides nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Narration {
    /// The `seq` of a day's latest `ReviewCompleted` or `SituationForecast`.
    pub source_seq: u64,
    pub text: String,
    /// The model that wrote it.
    pub model: Id,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NarrationFiled {
    pub about: About,
    pub market_date: Date,
    pub source_seq: u64,
    pub text: String,
    pub model: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum About {
    Review,
    Situation,
}

spelt_as_in_json!(About);
