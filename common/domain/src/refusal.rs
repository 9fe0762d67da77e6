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
// The manual lists each with its doc comment: give the cause, then the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The body is not one JSON object in UTF-8, or it gives a field twice. Correct the body.
    InvalidJson,
    /// The body nests more deeply than the limit allows. Flatten it.
    TooDeep,
    /// The body, or a list or a text in it, is over its limit. Shorten it, or send it in parts.
    TooLarge,
    /// A required field is absent. Add it, or check its spelling.
    MissingField,
    /// This kind of input has no such field. Check its spelling.
    UnknownField,
    /// A value has the wrong type or form, or contradicts another. Correct it.
    InvalidValue,
    /// A number is outside the range that its field allows. Check its sign and its unit.
    OutOfRange,
    /// A series does not have one value for each interval of its day. Remember that a day is
    /// shorter or longer when the clocks change.
    SeriesLength,
    /// A series has a different date from its message. Make them agree.
    SeriesDate,
    /// A series has a different interval from the market's. Resample it.
    SeriesInterval,
    /// A `yuan` field was sent to a pool that trades in another currency. Use `*_per_mwh`.
    WrongCurrency,
    /// No pool has that name. Send a `pool` input first.
    UnknownPool,
    /// The subject does not end in a kind of input. Correct the subject.
    UnknownKind,
    /// The subject does not end in a view. Correct the subject.
    UnknownView,
    /// The pool has no such resource. See the `resources` view.
    UnknownResource,
    /// The pool has no such connection. See the `connections` view.
    UnknownConnection,
    /// The pool's market has no such product. See `market.products` in the `status` view.
    UnknownProduct,
    /// A bid that is paid its own price was asked for, and no earlier price of that product is known.
    /// Send `prices` with `reserves` first, or send your own `bid`.
    NoPriceHistory,
    /// The unit has no command for that day, or a `control` names one that the pool does not have.
    /// Use the `unit_id` of the command, or one from the `resources` view.
    UnknownUnit,
    /// No alert with that key is firing. It may just have resolved: see the `alerts` view.
    UnknownAlert,
    /// No proposal has that id, or no plan has that digest. See the `proposals` view.
    UnknownProposal,
    /// `replaces` names no contract or trade that is in force for the date. Name the latest one.
    UnknownContract,
    /// A narration's `source_seq` is not the latest review or forecast of a day. Write about the
    /// event that replaced it.
    UnknownSource,
    /// A narration has a figure that is not in the event that it describes. The text is discarded.
    UnsupportedFigure,
    /// The id was already used for different content, or the date already has a contract with that
    /// `contract_id`. Use a new id, and correct a contract with `replaces`.
    IdConflict,
    /// `revision` is not the current one plus 1. Read what is in effect, and send the next
    /// revision.
    StaleRevision,
    /// A pool's mode, time zone, currency and interval never change. Make a new pool.
    ImmutableField,
    /// A live pool does not take `simulate`. Send an `execution`.
    SimulationOnly,
    /// A live pool got a bid after gate closure. Bid for a later day.
    GateClosed,
    /// It is too early. A live pool takes a report once its interval has begun, meter readings once
    /// their day is over, and a `closing` once its month is over. Check the date and the time zone.
    DayNotOver,
    /// A meter reading is at least 1,000 times the resource's rating, or a report is at least 10
    /// times the unit's, or a `telemetry` has no reading that is possible, or an `activation` is beyond
    /// the fleet's power. Check the unit of measure, and whether the values are cumulative.
    ImplausibleReading,
    /// A gateway's user spoke for another user's unit. Send as the user that has it, or list each
    /// user's units in `policy.gateways`.
    NotOwnUnit,
    /// A commanded site had too few earlier days for a baseline. Only release 0.1.0 refused a
    /// `metering` for that: the alert `baseline_missing` has taken its place.
    TooLittleHistory,
    /// The month is already closed, or `owner_since` lies in a closed month. Corrections go into
    /// the next statement.
    MonthClosed,
    /// The month has days that are not settled, or it is not the next month to close. Settle those
    /// days, or close the earlier month first.
    MonthIncomplete,
    /// No review has that `report_id`. See the `reviews` view.
    UnknownReport,
    /// A live pool takes this kind only with a `signature`, or takes it only so from a console. Send
    /// it with `--key`, or sign in to the console with your key.
    SignatureMissing,
    /// The signature was not made with that person's key, or was made for another pool, kind or
    /// body. Sign it again.
    SignatureInvalid,
    /// The signature's `expires_at` has passed, or is more than 15 minutes ahead. Check your clock.
    SignatureExpired,
    /// Another envelope already covers this scope. Revise or revoke that one.
    ScopeTaken,
    /// The person is not among the pool's `people`. Add them.
    ApproverUnknown,
    /// An agent tried to do what only a `HUMAN` may. Ask a person.
    ApproverNotHuman,
    /// The person lacks the role that this needs: `ops-lead`, `admin`, `finance` or `trader`. Ask
    /// someone who has it.
    ApproverLacksRole,
    /// The decision's `digest` is not the proposal's. Read the proposal again.
    DigestMismatch,
    /// The proposal is not in the inbox, the plan's last interval has already begun, or the plan
    /// was never released. See the `inbox` view, and reject a plan that is too late.
    InvalidStatus,
    /// No bid, plan or envelope can be approved while the pool is halted. Resume it first.
    PoolHalted,
    /// An operator ran `vppflow skip` on this input. Send it again once the cause is fixed.
    Skipped,
    /// A fault in vppflow. The pool's envelopes are suspended, while plans in force and other pools
    /// go on. Report the fault, and send each envelope's next revision.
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
