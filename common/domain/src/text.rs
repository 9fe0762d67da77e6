//! Types that travel as a string, and are checked as they are read.

/// Gives a type with `FromStr` and `Display` its JSON form and schema. A `$carrier` is what its
/// text is read as, if not as a `String`.
macro_rules! travels_as_text {
    ($name:ident, $schema:tt) => {
        travels_as_text!($name, $schema, String);
    };
    ($name:ident, $schema:tt, $carrier:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::from(<$carrier>::deserialize(from)?)
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

pub(crate) use travels_as_text;

/// A text that does not have the form that its type asks for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is not {expected}", crate::refusal::quoted(text))]
pub struct Malformed {
    text: String,
    expected: &'static str,
}

impl Malformed {
    pub(crate) fn new(text: &str, expected: &'static str) -> Self {
        Self { text: text.to_owned(), expected }
    }
}

/// Makes enums of plain variants print and parse as they are spelt in JSON.
#[macro_export]
macro_rules! spelt_as_in_json {
    ($($name:ident),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
            }
        }
    )+};
}
