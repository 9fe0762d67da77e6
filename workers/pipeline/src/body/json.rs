//! JSON that keeps the text of its numbers, and refuses a field that is given twice.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use vppflow_domain::limits::DEPTH;
use vppflow_domain::members::Members;
use vppflow_domain::number;
use vppflow_domain::refusal::{Code, Refusal, quoted};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    #[serde(serialize_with = "normalised")]
    Number(&'a str),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(BTreeMap<String, Json<'a>>),
}

impl Json<'_> {
    /// Any number but a whole one that every language holds exactly becomes text, which is noted.
    pub fn to_value(&self, has_fractions: &mut bool) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Text(text) => text.as_ref().into(),
            Self::Number(text) => match text.parse::<i64>() {
                Ok(whole) if whole.unsigned_abs() < 1 << 53 => whole.into(),
                _ => {
                    *has_fractions = true;
                    (*text).into()
                }
            },
            Self::List(items) => items.iter().map(|it| it.to_value(has_fractions)).collect(),
            Self::Object(fields) => {
                fields.iter().map(|(name, it)| (name, it.to_value(has_fractions))).collect()
            }
        }
    }
}

/// With its numbers as they were written.
impl fmt::Display for Json<'_> {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |at| if at == 0 { "" } else { "," };
        match self {
            Self::Null => to.write_str("null"),
            Self::Bool(value) => write!(to, "{value}"),
            Self::Number(text) => to.write_str(text),
            Self::Text(text) => write!(to, "{}", Value::from(text.as_ref())),
            Self::List(items) => {
                to.write_str("[")?;
                for (at, item) in items.iter().enumerate() {
                    write!(to, "{}{item}", comma(at))?;
                }
                to.write_str("]")
            }
            Self::Object(fields) => {
                to.write_str("{")?;
                for (at, (name, value)) in fields.iter().enumerate() {
                    write!(to, "{}{}:{value}", comma(at), Value::from(name.as_str()))?;
                }
                to.write_str("}")
            }
        }
    }
}

fn normalised<S: Serializer>(text: &&str, to: S) -> Result<S::Ok, S::Error> {
    match number::parse(text) {
        Ok(number) => to.collect_str(&number.normalize()),
        Err(_) => to.serialize_str(text),
    }
}

pub fn read_object(bytes: &[u8]) -> Result<BTreeMap<String, Json<'_>>, Refusal> {
    let text = str::from_utf8(bytes)
        .map_err(|error| invalid(format!("The body is not UTF-8: {error}")))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    match read(part(text)?, 0)? {
        Json::Object(fields) => Ok(fields),
        _ => Err(invalid("The body is JSON, but not an object")),
    }
}

fn read(raw: &RawValue, depth: usize) -> Result<Json<'_>, Refusal> {
    let text = raw.get();
    Ok(match text.as_bytes()[0] {
        b'{' | b'[' if depth == DEPTH => {
            let cause = format!("The body nests more than {DEPTH} levels deep");
            return Err(
                Refusal::because(Code::TooDeep, cause).remedy("No message needs that many.")
            );
        }
        b'{' => {
            let mut fields = BTreeMap::new();
            for (name, value) in part::<Members<'_>>(text)?.0 {
                if fields.contains_key(&name) {
                    return Err(invalid(format!(
                        "An object has the field {} twice",
                        quoted(&name)
                    )));
                }
                fields.insert(name, read(value, depth + 1)?);
            }
            Json::Object(fields)
        }
        b'[' => {
            let items = part::<Vec<&RawValue>>(text)?.into_iter();
            Json::List(items.map(|item| read(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        b'"' if text.contains('\\') => Json::Text(Cow::Owned(part(text)?)),
        b'"' => Json::Text(Cow::Borrowed(&text[1..text.len() - 1])),
        b'n' => Json::Null,
        b't' => Json::Bool(true),
        b'f' => Json::Bool(false),
        _ => Json::Number(text),
    })
}

fn part<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Refusal> {
    serde_json::from_str(text).map_err(|error| invalid(format!("The body is not JSON: {error}")))
}

fn invalid(cause: impl fmt::Display) -> Refusal {
    Refusal::because(Code::InvalidJson, cause)
        .remedy("Send one JSON object in UTF-8, with each field once and no bare NaN or Infinity.")
}
