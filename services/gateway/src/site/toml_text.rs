//! Reading TOML that may hold secrets.

use serde::de::DeserializeOwned;

/// An error names its line, and does not quote it.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.split('\n').count(), error.message())
    })
}

/// Reads the table at `path`. The parser would quote anything else that stood there.
pub(crate) fn table<T: DeserializeOwned>(path: &str, value: &toml::Value) -> Result<T, String> {
    if !value.is_table() {
        return Err(format!("{path} is not a table. Write it as [{path}]."));
    }
    let read = value.clone().try_into();
    read.map_err(|error: toml::de::Error| {
        format!("{path}: {}", error.to_string().trim().replace('\n', " "))
    })
}
