//! Which pools there are.

use std::collections::BTreeMap;

use vppflow_domain::id::Token;

use crate::wire::names::{ARCHIVED_POOL, CATALOGUE, OUTPUTS, pool_and_kind};
use crate::{Client, Error};

impl Client {
    /// Every name that an input was decided for, with a number that changes whenever one is. A name
    /// whose inputs were all rejected is here, and is not a pool.
    ///
    /// It needs no worker, and is refused to a pool's user.
    pub async fn pools(&self) -> Result<BTreeMap<Token, u64>, Error> {
        let results = self.link.stream(OUTPUTS, Some("vpp.out.*.result")).await?.state.subjects;
        let counted = results.iter().map(|(subject, count)| (pool_and_kind(subject).0, *count));
        let catalogue = match self.link.stream(CATALOGUE, Some(&format!("{ARCHIVED_POOL}*"))).await
        {
            Err(Error::NoStreams) => None,
            found => Some(found?.state),
        };
        // The counts go down when results leave for the archive.
        let era = catalogue.as_ref().map_or(0, |it| it.last_seq << 32);
        let archived = catalogue.iter().flat_map(|it| it.subjects.keys());
        let archived =
            archived.filter_map(|subject| Some((subject.strip_prefix(ARCHIVED_POOL)?, 0)));
        Ok(archived
            .chain(counted)
            .filter_map(|(pool, count)| Some((pool.parse().ok()?, era + count)))
            .collect())
    }
}
