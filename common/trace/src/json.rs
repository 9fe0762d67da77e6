//! JSON that is kept as it was written, so that no number passes through a float.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::{RawValue, to_raw_value};
use vppflow_domain::limits::DEPTH;
use vppflow_domain::members::Members;
use vppflow_domain::refusal::quoted;

use crate::error::{Result, TraceError};

/// Any JSON value.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Json(#[schemars(with = "serde_json::Value")] Box<RawValue>);

impl Json {
    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(to_raw_value(value).expect("it has text keys and no floats"))
    }

    /// Its text, which is on one line.
    pub fn get(&self) -> &str {
        self.0.get()
    }

    /// The value of a text that holds an object.
    pub(crate) fn object_in(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|json| json.get().starts_with('{'))
    }

    /// One text field, if this is an object that plainly has it.
    pub(crate) fn text(&self, name: &str) -> Option<String> {
        Fields::of(self.get()).ok()?.optional(name).ok()?
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Json {}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let compact = compact(<&RawValue>::deserialize(from)?.get()).ok_or_else(|| {
            de::Error::custom(format_args!("it nests more than {DEPTH} levels deep"))
        })?;
        RawValue::from_string(compact).map(Self).map_err(de::Error::custom)
    }
}

/// Valid JSON without the white space between its tokens, unless it nests too deeply.
fn compact(json: &str) -> Option<String> {
    let mut kept = String::with_capacity(json.len());
    let (mut depth, mut in_text, mut is_escaped) = (0, false, false);
    for letter in json.chars() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_text = !in_text,
            _ if in_text => {}
            '[' | '{' if depth == DEPTH => return None,
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            ' ' | '\t' | '\n' | '\r' => continue,
            _ => {}
        }
        kept.push(letter);
    }
    Some(kept)
}

/// An object whose fields are read as they are asked for. `null` is as good as absent.
#[derive(Debug, Default)]
pub(crate) struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    /// Refuses a field that is given twice, which two readers could take differently.
    pub fn of(json: &'a str) -> Result<Self> {
        let members: Members<'a> =
            serde_json::from_str(json).map_err(|error| TraceError::of_part(&error))?;
        let mut fields = BTreeMap::new();
        for (name, value) in members.0 {
            if fields.contains_key(&name) {
                return Err(TraceError::new(format!("it has the field {} twice", quoted(&name))));
            }
            fields.insert(name, value);
        }
        fields.retain(|_, value| value.get() != "null");
        Ok(Self(fields))
    }

    /// As [`Fields::of`], but any other value than an object has no fields.
    pub fn of_any(json: &'a str) -> Result<Self> {
        if json.starts_with('{') { Self::of(json) } else { Ok(Self::default()) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether a field such as `error` says anything, be it as `true` or as a message.
    pub fn is_set(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| !matches!(value.get(), "false" | r#""""#))
    }

    pub fn optional<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>> {
        let read = self.0.get(name).map(|value| serde_json::from_str(value.get())).transpose();
        read.map_err(|error| TraceError::of_part(&error).within(name))
    }

    pub fn required<T: Deserialize<'a>>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| TraceError::new(format!("{name} is missing")))
    }

    pub fn or_default<T: Deserialize<'a> + Default>(&self, name: &str) -> Result<T> {
        self.optional(name).map(Option::unwrap_or_default)
    }

    /// Reads each object of a list, which may be absent.
    pub fn each<T>(&self, name: &str, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let read = |(at, item): (usize, &'a RawValue)| {
            let read = Self::of(item.get()).and_then(|fields| read(&fields));
            read.map_err(|error| error.within(format_args!("{name}[{at}]")))
        };
        let items: Vec<&RawValue> = self.or_default(name)?;
        crate::codec::check_count(items.len())?;
        items.into_iter().enumerate().map(read).collect()
    }
}
