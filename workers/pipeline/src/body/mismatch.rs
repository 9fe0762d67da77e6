//! Puts serde's complaints into words for the person who sent the message.

use std::fmt;

use serde::de::{self, Expected, Unexpected};
use vppflow_domain::number::BEYOND_RANGE;
use vppflow_domain::refusal::{Code, Refusal, quoted, shortened};

/// How much of a number a message repeats.
const NUMBER_CHARS: usize = 32;

/// A value that does not fit its type. It does not know its own path.
#[derive(Debug)]
pub struct Mismatch {
    code: Code,
    /// The field of that value which is at fault, if it is not the value itself.
    field: Option<&'static str>,
    cause: String,
    remedy: String,
}

impl Mismatch {
    fn new(code: Code, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { code, field: None, cause: cause.into(), remedy: remedy.into() }
    }

    /// The refusal for the value at `path`, where `.` is the whole body.
    pub fn at(self, path: &str) -> Refusal {
        let path = match (path, self.field) {
            (".", Some(field)) => field.to_owned(),
            (path, Some(field)) => format!("{path}.{field}"),
            (path, None) => path.to_owned(),
        };
        Refusal::at(self.code, path, self.cause).remedy(self.remedy)
    }
}

fn described(found: Unexpected<'_>) -> String {
    match found {
        Unexpected::Unit => "null".into(),
        Unexpected::Str(text) => quoted(text),
        Unexpected::Seq => "a list".into(),
        Unexpected::Map => "an object".into(),
        Unexpected::Bool(value) => value.to_string(),
        Unexpected::Unsigned(value) => value.to_string(),
        other => shortened(&other.to_string(), NUMBER_CHARS),
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        if message.ends_with(BEYOND_RANGE) {
            return Self::new(Code::OutOfRange, BEYOND_RANGE, "Check the figure and its unit.");
        }
        Self::new(
            Code::InvalidValue,
            format!("cannot be read: {message}"),
            "Correct it, and send it again.",
        )
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(
            Code::InvalidValue,
            format!("is {}", described(found)),
            format!("Send {expected}."),
        )
    }

    /// Only whole numbers come here.
    fn invalid_value(found: Unexpected<'_>, _: &dyn Expected) -> Self {
        let cause = format!("is {}", described(found));
        Self::new(Code::OutOfRange, cause, "Send a small whole number that is not negative.")
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        let remedy = format!("Send one of {}.", expected.join(", "));
        Self::new(Code::InvalidValue, format!("is {}", quoted(variant)), remedy)
    }

    fn unknown_field(_: &str, expected: &'static [&'static str]) -> Self {
        let remedy = match expected {
            [] => "Leave it out.".into(),
            _ => format!("Check its spelling against {}.", expected.join(", ")),
        };
        Self::new(Code::UnknownField, "is not a known field", remedy)
    }

    fn missing_field(field: &'static str) -> Self {
        let remedy = "Add it, or check its spelling.";
        Self { field: Some(field), ..Self::new(Code::MissingField, "is missing", remedy) }
    }

    fn duplicate_field(field: &'static str) -> Self {
        let cause = "is given in both of its spellings";
        Self { field: Some(field), ..Self::new(Code::InvalidValue, cause, "Keep one of them.") }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Mismatch {}
