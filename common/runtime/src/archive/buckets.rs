//! Taking the data of events that have left the stream out of the pools' buckets.

use std::collections::BTreeSet;

use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::objects::{self, Description};
use vppflow_client::wire::{Link, Lookup, PATIENCE, persist};

use super::catalogue::Chunk;
use super::removal::purge;
use crate::Error;
use crate::nats::buckets;

/// `kept` are the datarefs of the events up to that sequence that stay.
pub(super) async fn trim(link: &Link, through: u64, kept: &BTreeSet<String>) -> Result<(), Error> {
    let chunks = Chunk::all_after(link, OUTPUTS, 0).await?;
    for info in buckets::list(link).await? {
        let stream = info.name();
        let bucket = objects::bucket_of(objects::pool_of_stream(stream).unwrap_or_default());
        let mut own = chunks
            .iter()
            .rev()
            .filter_map(|it| Some((it.through, it.objects.get(&bucket)?.last_event)));
        let have_all_left = own.clone().next().is_some_and(|(end, _)| end <= through);
        let Some((_, last_left)) = own.find(|(end, _)| *end <= through) else { continue };

        let (descriptions, mut after, mut bound) = (format!("$O.{bucket}.M.>"), 0, 0);
        let mut needed = BTreeSet::new();
        while let Some(found) =
            persist(PATIENCE, || link.get(stream, Lookup::First(&descriptions, after + 1))).await?
        {
            after = found.seq;
            let Ok(object) = serde_json::from_slice::<Description>(&found.body) else { continue };
            let is_kept = kept.iter().any(|dataref| dataref.ends_with(&object.name));
            match object.event().map(|seq| seq > last_left) {
                Some(true) => needed.extend(object.subjects()),
                _ if is_kept => needed.extend(object.subjects()),
                // One of release 0.1.0 names no event. It goes with the first that does, or with the last.
                None if !have_all_left => {}
                _ => bound = found.seq + 1,
            }
        }
        // What is written from now on comes after the bound, whatever its subject.
        let all = persist(PATIENCE, || link.stream(stream, Some(">"))).await?.state.subjects;
        for subject in all.keys().filter(|subject| !needed.contains(*subject)) {
            purge(link, stream, Some(subject), bound).await?;
        }
    }
    Ok(())
}
