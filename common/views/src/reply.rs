//! The answer to a query, as workers write it and everyone else reads it.

use std::fmt;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vppflow_domain::refusal::Refusal;

/// The answer to a query.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Reply")]
pub enum Reply<T> {
    Page(Page<T>),
    Refused { error: Refusal },
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// `null` on the last page.
    pub next: Option<Cursor>,
}

/// Where a page ended. It means nothing but to the view that gave it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Cursor(pub String);

impl<T: DeserializeOwned> Reply<T> {
    /// Serde's own reading of an untagged enum would keep no item as it came, and would not say
    /// which field is at fault.
    pub fn read(json: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Fields<T> {
            items: Option<Vec<T>>,
            next: Option<Cursor>,
            error: Option<Refusal>,
        }
        match serde_json::from_str(json)? {
            Fields { error: Some(error), .. } => Ok(Self::Refused { error }),
            Fields { items: Some(items), next, .. } => Ok(Self::Page(Page { items, next })),
            _ => Err(serde::de::Error::missing_field("items")),
        }
    }

    pub fn page(self) -> Result<Page<T>, Refusal> {
        match self {
            Self::Page(page) => Ok(page),
            Self::Refused { error } => Err(error),
        }
    }
}

impl From<String> for Cursor {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::value::RawValue;

    use super::*;

    #[test]
    fn items_stay_as_they_came_and_a_reply_with_neither_part_is_not_an_empty_page() {
        let json = r#"{"items":[{"b":1.50,"a":2}],"next":"7"}"#;
        let reply = Reply::<Box<RawValue>>::read(json).unwrap();
        assert_eq!(serde_json::to_string(&reply).unwrap(), json);
        assert!(Reply::<u8>::read("{}").is_err());
    }
}
