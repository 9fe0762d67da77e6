//! Reads a body at the edge: numbers exactly, and every fault with its path and a remedy.

mod json;
mod mismatch;
mod typed;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;

use json::{Json, Numbers, Raw, Respelt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use vppflow_domain::digest::Digest;
use vppflow_domain::limits::BODY_BYTES;
use vppflow_domain::refusal::{Code, Refusal, shortened};

/// How many unknown fields a result lists, and how long a name it repeats.
const IGNORED_FIELDS_LISTED: usize = 32;
const FIELD_NAME_CHARS: usize = 64;

/// The fields of one JSON object, each as its text.
#[derive(Clone, Debug, Default)]
pub struct Body<'a>(BTreeMap<String, Cow<'a, str>>);

impl<'a> Body<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Refusal> {
        if bytes.len() > BODY_BYTES {
            let cause =
                format!("The body has {} bytes, and the limit is {BODY_BYTES}", bytes.len());
            return Err(Refusal::because(Code::TooLarge, cause).remedy("Send it in parts."));
        }
        Self::read_any_size(bytes)
    }

    /// For a file that a user hands to a command, which no other pool has to wait for.
    pub fn read_any_size(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let fields = json::read_object(bytes)?.into_iter();
        Ok(Self(fields.map(|(name, Raw(text))| (name, text.into())).collect()))
    }

    /// Removes a field and reads it. `null` is as good as absent.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Refusal> {
        let value = self.peek(name);
        self.discard(name);
        value
    }

    /// Reads a field, and leaves it there.
    pub fn peek<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let Some(value) = self.0.get(name) else { return Ok(None) };
        serde_path_to_error::deserialize(Raw(value).open()).map_err(|error| {
            let path = match error.path().to_string() {
                whole if whole == "." => name.to_owned(),
                item if item.starts_with('[') => format!("{name}{item}"),
                field => format!("{name}.{field}"),
            };
            error.into_inner().at(&path)
        })
    }

    /// The body as it can be signed, with each fractional number as text, and whether it had any.
    /// Languages do not agree on how to print those, so a signature on one might not travel.
    pub fn signable(&self) -> (Value, bool) {
        let has_fractions = Cell::new(false);
        let value = serde_json::to_value(self.as_signed(&has_fractions)).expect("keys are text");
        (value, has_fractions.get())
    }

    /// The same, without a copy. Writing it sets `has_fractions` if it has any.
    pub fn as_signed<'b>(&'b self, has_fractions: &'b Cell<bool>) -> impl Serialize + 'b {
        self.respelt(Numbers::Signable(has_fractions))
    }

    fn respelt<'b>(&'b self, numbers: Numbers<'b>) -> BTreeMap<&'b str, Respelt<'b>> {
        self.0.iter().map(|(name, text)| (name.as_str(), Respelt(Raw(text), numbers))).collect()
    }

    /// Puts a field's JSON text in its place, for one that has a reader of its own.
    pub fn with_text_of(mut self, name: &str) -> Self {
        if let Some(value) = self.0.get_mut(name).filter(|it| !it.starts_with(['n', '"'])) {
            *value = Value::from(Raw(value).to_string()).to_string().into();
        }
        self
    }

    pub fn discard(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Tells contents apart, whatever the order of fields and the spelling of numbers.
    pub fn digest(&self) -> Digest {
        Digest::of_bytes(
            &serde_json::to_vec(&self.respelt(Numbers::Normalised)).expect("keys are text"),
        )
    }

    /// The typed value, and the fields that its type let pass unread.
    pub fn parse<T: DeserializeOwned>(self) -> Result<(T, Vec<String>), Refusal> {
        let fields = self.0.iter().map(|(name, text)| (name.clone(), Raw(text)));
        let (object, mut ignored) = (Json::Object(fields.collect()), Vec::new());
        let mut note = |path: serde_ignored::Path<'_>| {
            if ignored.len() < IGNORED_FIELDS_LISTED {
                ignored.push(shortened(&path.to_string(), FIELD_NAME_CHARS));
            }
        };
        let value =
            serde_path_to_error::deserialize(serde_ignored::Deserializer::new(object, &mut note))
                .map_err(|error| {
                let path = error.path().to_string();
                error.into_inner().at(&path)
            })?;
        Ok((value, ignored))
    }
}
