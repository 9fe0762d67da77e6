//! The two requests by which messages leave a stream.

use serde::de::IgnoredAny;
use serde_json::json;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, Lookup, PATIENCE, code, persist};

use crate::Error;

/// Removes the messages before that sequence.
pub(super) async fn purge(
    link: &Link,
    stream: &str,
    subject: Option<&str>,
    before: u64,
) -> Result<(), Error> {
    // To some servers a sequence below 2 is none, and they would purge everything.
    if before > 1 {
        let (call, request) =
            (format!("STREAM.PURGE.{stream}"), json!({ "seq": before, "filter": subject }));
        persist(PATIENCE, || link.api::<IgnoredAny>(&call, &request)).await?;
    }
    Ok(())
}

/// Removes one message of `VPP_OUT`, if it is still there.
pub(super) async fn delete(link: &Link, seq: u64) -> Result<(), NatsError> {
    let (call, request) =
        (format!("STREAM.MSG.DELETE.{OUTPUTS}"), json!({ "seq": seq, "no_erase": true }));
    match persist(PATIENCE, || link.api(&call, &request)).await {
        Ok(IgnoredAny) => Ok(()),
        Err(NatsError::Refused { code, .. })
            if code::NOT_DELETED.contains(&code)
                && link.get(OUTPUTS, Lookup::At(seq)).await?.is_none() =>
        {
            Ok(())
        }
        Err(error) => Err(error),
    }
}
