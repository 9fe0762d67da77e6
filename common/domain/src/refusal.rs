//! Why an input or a query was refused, and what to do about it.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spelt_as_in_json;

/// How much of a user's text a message repeats.
const QUOTED_CHARS: usize = 48;

/// How long any one part of a message may be, so that a refusal stays small whatever was sent.
const PART_CHARS: usize = 600;

/// The stable name of a refusal's cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The body is not one JSON object in UTF-8, or it gives a field twice.
    InvalidJson,
    /// The body nests more deeply than any message does.
    TooDeep,
    /// The body, or a list in it, is past a documented limit.
    TooLarge,
    /// A required field is absent.
    MissingField,
    /// A field is not one of this kind's.
    UnknownField,
    /// A value has the wrong type or form, or contradicts another.
    InvalidValue,
    /// A number is outside the range that its field allows.
    OutOfRange,
    /// A series does not have one value for each interval of its day.
    SeriesLength,
    /// A series is dated otherwise than its message.
    SeriesDate,
    /// A series has another interval than the market's.
    SeriesInterval,
    /// A `yuan` field was sent to a pool of another currency.
    WrongCurrency,
    /// No `pool` input has been accepted for this pool.
    UnknownPool,
    /// The subject names no kind of input.
    UnknownKind,
    /// The subject names no view.
    UnknownView,
    /// The pool has no such resource.
    UnknownResource,
    /// The pool has no such connection.
    UnknownConnection,
    /// The plan commanded no such unit.
    UnknownUnit,
    /// The pool has no proposal of that id or digest.
    UnknownProposal,
    /// `replaces` names no contract of that date.
    UnknownContract,
    /// `source_seq` names no day's latest review or forecast.
    UnknownSource,
    /// A narration has a figure that its source has not.
    UnsupportedFigure,
    /// The id was used before, for other content.
    IdConflict,
    /// `revision` is not the current one plus 1.
    StaleRevision,
    /// A pool's mode, time zone, currency and interval never change.
    ImmutableField,
    /// Only a simulation takes this kind.
    SimulationOnly,
    /// Bidding for the day has closed.
    GateClosed,
    /// A live pool takes a report on an interval once it has begun, and a day's meter readings
    /// once the day is over. It closes a month once its last day is.
    DayNotOver,
    /// A reading is a thousand times the resource's rating, or a report ten times the unit's.
    ImplausibleReading,
    /// A commanded site has too few earlier days to make a baseline of.
    TooLittleHistory,
    /// The month is closed, and never changes.
    MonthClosed,
    /// The month has days that are not settled, or an earlier month is still open.
    MonthIncomplete,
    /// No review has that `report_id`.
    UnknownReport,
    /// A live pool takes this kind only with a `signature`.
    SignatureMissing,
    /// The signature is not that person's on this pool, kind and body.
    SignatureInvalid,
    /// The signature's `expires_at` has passed, or is more than 15 minutes ahead.
    SignatureExpired,
    /// Another envelope holds the scope.
    ScopeTaken,
    /// The person is not among the pool's `people`.
    ApproverUnknown,
    /// Only a `HUMAN` decides.
    ApproverNotHuman,
    /// The person does not hold the role that this takes.
    ApproverLacksRole,
    /// The decision was made on other content than the proposal has.
    DigestMismatch,
    /// The proposal is not in a state that allows this.
    InvalidStatus,
    /// Nothing is released while the pool is halted.
    PoolHalted,
    /// An operator had the input skipped.
    Skipped,
    /// A fault in vppflow. The pool's envelopes are suspended.
    InternalError,
}

spelt_as_in_json!(Code);

/// A refusal: a stable code, a message that gives cause and remedy, and the fields at fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    /// What is wrong with each field, by its path.
    pub field_errors: BTreeMap<String, Vec<String>>,
}

/// The cause of a refusal. It becomes one only with a [`remedy`](Self::remedy).
#[derive(Debug)]
#[must_use]
pub struct Cause(Refusal);

impl Refusal {
    /// A cause that lies in no one field. `cause` is a sentence without its full stop.
    pub fn because(code: Code, cause: impl fmt::Display) -> Cause {
        let message = shortened(&cause.to_string(), PART_CHARS);
        Cause(Self { code, message, field_errors: BTreeMap::new() })
    }

    /// A cause in one field. `cause` continues a sentence that starts with the field's path.
    pub fn at(code: Code, path: impl fmt::Display, cause: impl fmt::Display) -> Cause {
        let path = shortened(&path.to_string(), PART_CHARS);
        let cause = shortened(&cause.to_string(), PART_CHARS);
        let message = format!("{path} {cause}");
        Cause(Self { code, message, field_errors: BTreeMap::from([(path, vec![cause])]) })
    }
}

impl Cause {
    /// Adds what to do next, as whole sentences.
    pub fn remedy(self, remedy: impl fmt::Display) -> Refusal {
        let remedy = shortened(&remedy.to_string(), PART_CHARS);
        Refusal { message: format!("{}. {remedy}", self.0.message), ..self.0 }
    }
}

/// A user's text as a message shows it: in quotes, escaped, and cut if it is long.
pub fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text, QUOTED_CHARS))
}

/// The text, cut after `chars` characters.
pub fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
