//! The consumers of a stream, but for the temporary ones of readers.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::reader::is_readers_name;
use super::{Link, code};
use crate::Error;

/// What the server says of each. Asked for all at once, a cluster waits for those on a server that
/// is down, for longer than a request may take.
pub async fn consumers<T: DeserializeOwned>(link: &Link, stream: &str) -> Result<Vec<T>, Error> {
    #[derive(Deserialize)]
    struct Page {
        consumers: Option<Vec<String>>,
        total: usize,
    }
    let (call, mut names) = (format!("CONSUMER.NAMES.{stream}"), Vec::new());
    loop {
        let page: Page = link.api(&call, &json!({ "offset": names.len() })).await?;
        let Some(more) = page.consumers.filter(|it| !it.is_empty()) else { break };
        names.extend(more);
        if names.len() >= page.total {
            break;
        }
    }
    let mut found = Vec::new();
    for name in names.iter().filter(|name| !is_readers_name(name)) {
        match link.api(&format!("CONSUMER.INFO.{stream}.{name}"), &Value::Null).await {
            Err(Error::Refused { code: code::NO_CONSUMER, .. }) => {}
            info => found.push(info?),
        }
    }
    Ok(found)
}
