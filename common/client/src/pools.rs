//! Which pools there are.

use std::collections::BTreeMap;

use vppflow_domain::id::Token;

use crate::wire::names::{OUTPUTS, pool_and_kind};
use crate::{Client, Error};

impl Client {
    /// Every name that an input was decided for, with how many were. So a pool is unchanged while
    /// its count is. A name whose inputs were all rejected is here, and is not a pool.
    ///
    /// It needs no worker, asks once, and is refused to a pool's user.
    pub async fn pools(&self) -> Result<BTreeMap<Token, u64>, Error> {
        let results = self.link.stream(OUTPUTS, Some("vpp.out.*.result")).await?.state.subjects;
        let named = |(subject, count): (String, u64)| {
            Some((pool_and_kind(&subject).0.parse().ok()?, count))
        };
        Ok(results.into_iter().filter_map(named).collect())
    }
}
