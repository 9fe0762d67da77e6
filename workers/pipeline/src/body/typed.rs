//! Lets serde read typed values from [`Json`], more strictly than it would on its own.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error, IntoDeserializer, Unexpected, Visitor};
use serde::forward_to_deserialize_any;
use vppflow_domain::time::{CALENDAR_TEXT, check_given_year};

use super::json::{Json, Raw};
use super::mismatch::Mismatch;

impl Json<'_> {
    fn is_not(&self, expected: &str) -> Mismatch {
        let found = match self {
            Json::Null => Unexpected::Unit,
            Json::Bool(value) => Unexpected::Bool(*value),
            Json::Number(_) => Unexpected::Other("a number"),
            Json::Text(text) => Unexpected::Str(text),
            Json::List(_) => Unexpected::Seq,
            Json::Object(_) => Unexpected::Map,
        };
        Mismatch::invalid_type(found, &expected)
    }
}

macro_rules! whole_numbers {
    ($visit:ident: $($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self {
                // Spreadsheets and data frames write 15 as 15.0.
                Json::Number(text) => match text.strip_suffix(".0").unwrap_or(text).parse() {
                    Ok(count) => visitor.$visit(count),
                    Err(_) => Err(Mismatch::invalid_value(Unexpected::Other(text), &visitor)),
                },
                _ => Err(self.is_not("a whole number")),
            }
        }
    )+};
}

impl<'de> Deserializer<'de> for Json<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self {
            Json::Null => visitor.visit_unit(),
            Json::Bool(value) => visitor.visit_bool(value),
            // Quantities read their own text, so no number passes through a float.
            Json::Number(text) => visitor.visit_str(text),
            Json::Text(text) => visitor.visit_str(&text),
            Json::List(items) => SeqDeserializer::new(items).deserialize_any(visitor),
            Json::Object(fields) => {
                MapDeserializer::new(fields.into_iter()).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self {
            Json::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self {
            Json::Text(text) => visitor.visit_str(&text),
            _ => Err(self.is_not("a text")),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self {
            Json::List(_) => self.deserialize_any(visitor),
            _ => Err(self.is_not("a list")),
        }
    }

    /// serde would also fill a struct from a list, by position.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self {
            Json::Object(_) => self.deserialize_any(visitor),
            _ => Err(self.is_not("an object")),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self {
            Json::Text(text) => visitor.visit_enum(text.as_ref().into_deserializer()),
            Json::Object(fields) if fields.len() == 1 => visitor
                .visit_enum(MapAccessDeserializer::new(MapDeserializer::new(fields.into_iter()))),
            _ => Err(self.is_not(&format!("one of {}", variants.join(", ")))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        if let (CALENDAR_TEXT, Json::Text(text)) = (name, &self) {
            check_given_year(text).map_err(Mismatch::custom)?;
        }
        visitor.visit_newtype_struct(self)
    }

    whole_numbers!(visit_u64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    whole_numbers!(visit_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str bytes byte_buf unit unit_struct
        tuple tuple_struct map identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'_, Mismatch> for Raw<'a> {
    type Deserializer = Json<'a>;

    fn into_deserializer(self) -> Json<'a> {
        self.open()
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use crate::body::Body;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Message {
        offset: i16,
        fallbacks: Vec<Fallback>,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Fallback {
        Release,
        Hold { kw: i32 },
    }

    fn read(json: &str) -> Result<Message, String> {
        Body::read(json.as_bytes()).and_then(Body::parse).map(|it| it.0).map_err(|it| it.message)
    }

    #[test]
    fn reads_signed_numbers_and_variants_with_data() {
        let json = r#"{"offset": -15.0, "fallbacks": ["release", {"hold": {"kw": -5}}]}"#;
        let fallbacks = vec![Fallback::Release, Fallback::Hold { kw: -5 }];
        assert_eq!(read(json), Ok(Message { offset: -15, fallbacks }));
        assert!(read(&json.replace("-15.0", "-40000")).unwrap_err().starts_with("offset "));
    }
}
