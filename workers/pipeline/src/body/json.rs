//! JSON that keeps the text of its numbers, and refuses a field that is given twice.
//!
//! It is opened one level at a time and never held as a tree, which could take a hundred times the
//! body's own size.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use vppflow_domain::limits::DEPTH;
use vppflow_domain::members::Members;
use vppflow_domain::number;
use vppflow_domain::refusal::{Code, Refusal, quoted};

/// The text of a value that [`read_object`] has checked.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(pub &'a str);

/// The outermost level of a value.
#[derive(Debug)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    Text(Cow<'a, str>),
    List(Items<'a>),
    /// In the order of their names.
    Object(Vec<(String, Raw<'a>)>),
}

/// What is left of a list, from the bracket or the comma before its next item.
#[derive(Clone, Debug)]
pub struct Items<'a>(&'a str);

impl<'a> Iterator for Items<'a> {
    type Item = Raw<'a>;

    fn next(&mut self) -> Option<Raw<'a>> {
        let rest = self.0.trim_ascii_start().strip_prefix(['[', ','])?;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        let item = values.next()?.ok()?;
        self.0 = &rest[values.byte_offset()..];
        Some(Raw(item.get()))
    }
}

impl<'a> Raw<'a> {
    pub fn open(self) -> Json<'a> {
        self.try_open().expect("it has been checked")
    }

    fn try_open(self) -> Result<Json<'a>, Refusal> {
        let text = self.0;
        Ok(match text.as_bytes()[0] {
            b'{' => {
                let fields = part::<Members<'_>>(text)?.0.into_iter();
                let mut fields = Vec::from_iter(fields.map(|(name, it)| (name, Raw(it.get()))));
                fields.sort_by(|one, other| one.0.cmp(&other.0));
                Json::Object(fields)
            }
            b'[' => Json::List(Items(text)),
            b'"' if text.contains('\\') => Json::Text(Cow::Owned(part(text)?)),
            b'"' => Json::Text(Cow::Borrowed(&text[1..text.len() - 1])),
            b'n' => Json::Null,
            b't' => Json::Bool(true),
            b'f' => Json::Bool(false),
            _ => Json::Number(text),
        })
    }

    fn check(self, depth: usize) -> Result<(), Refusal> {
        match self.try_open()? {
            Json::Object(_) | Json::List(_) if depth == DEPTH => {
                let cause = format!("The body nests more than {DEPTH} levels deep");
                Err(Refusal::because(Code::TooDeep, cause).remedy("No message needs that many."))
            }
            Json::Object(fields) => match fields.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                Some(pair) => {
                    Err(invalid(format!("An object has the field {} twice", quoted(&pair[0].0))))
                }
                None => fields.iter().try_for_each(|(_, value)| value.check(depth + 1)),
            },
            // Most of a body is lists of plain values.
            Json::List(_)
                if !self.0.bytes().skip(1).any(|it| matches!(it, b'{' | b'[' | b'\\')) =>
            {
                Ok(())
            }
            Json::List(mut items) => items.try_for_each(|item| item.check(depth + 1)),
            _ => Ok(()),
        }
    }
}

/// With its numbers as they were written.
impl fmt::Display for Raw<'_> {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |at| if at == 0 { "" } else { "," };
        match self.open() {
            Json::Text(text) => write!(to, "{}", Value::from(text)),
            Json::List(items) => {
                to.write_str("[")?;
                for (at, item) in items.enumerate() {
                    write!(to, "{}{item}", comma(at))?;
                }
                to.write_str("]")
            }
            Json::Object(fields) => {
                to.write_str("{")?;
                for (at, (name, value)) in fields.into_iter().enumerate() {
                    write!(to, "{}{}:{value}", comma(at), Value::from(name))?;
                }
                to.write_str("}")
            }
            _ => to.write_str(self.0),
        }
    }
}

/// How numbers are written where their spelling must not count.
#[derive(Clone, Copy, Debug)]
pub enum Numbers<'a> {
    /// As text, without trailing zeros.
    Normalised,
    /// A whole one that every language holds exactly stays a number. Any other becomes text, which
    /// is noted.
    Signable(&'a Cell<bool>),
}

#[derive(Debug)]
pub struct Respelt<'a>(pub Raw<'a>, pub Numbers<'a>);

impl Serialize for Respelt<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (self.0.open(), self.1) {
            (Json::Null, _) => to.serialize_unit(),
            (Json::Bool(value), _) => to.serialize_bool(value),
            (Json::Text(text), _) => to.serialize_str(&text),
            (Json::List(items), numbers) => to.collect_seq(items.map(|it| Respelt(it, numbers))),
            (Json::Object(fields), numbers) => {
                to.collect_map(fields.into_iter().map(|(name, it)| (name, Respelt(it, numbers))))
            }
            (Json::Number(text), Numbers::Normalised) => match number::parse(text) {
                Ok(number) => to.collect_str(&number.normalize()),
                Err(_) => to.serialize_str(text),
            },
            (Json::Number(text), Numbers::Signable(has_fractions)) => match text.parse::<i64>() {
                Ok(whole) if whole.unsigned_abs() < 1 << 53 => to.serialize_i64(whole),
                _ => {
                    has_fractions.set(true);
                    to.serialize_str(text)
                }
            },
        }
    }
}

pub fn read_object(bytes: &[u8]) -> Result<Vec<(String, Raw<'_>)>, Refusal> {
    let text = str::from_utf8(bytes)
        .map_err(|error| invalid(format!("The body is not UTF-8: {error}")))?;
    let whole = Raw(part::<&RawValue>(text.strip_prefix('\u{feff}').unwrap_or(text))?.get());
    whole.check(0)?;
    match whole.open() {
        Json::Object(fields) => Ok(fields),
        _ => Err(invalid("The body is JSON, but not an object")),
    }
}

fn part<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Refusal> {
    serde_json::from_str(text).map_err(|error| invalid(format!("The body is not JSON: {error}")))
}

fn invalid(cause: impl fmt::Display) -> Refusal {
    Refusal::because(Code::InvalidJson, cause)
        .remedy("Send one JSON object in UTF-8, with each field once and no bare NaN or Infinity.")
}
