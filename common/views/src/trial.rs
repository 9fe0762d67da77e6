//! An envelope that is only a draft, held against the proposals that the pool has made.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::envelope::Bounds;
use vppflow_domain::id::Id;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{ProposalStatus, ProposalType, Timescale};
use vppflow_domain::reason::Reason;
use vppflow_domain::time::Date;

/// The terms to try, as if no other envelope stood.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvelopeTrial {
    /// `BID` or `DISPATCH_PLAN`.
    pub proposal_type: ProposalType,
    /// With none it covers nothing, like an envelope that is revoked.
    pub timescales: BTreeSet<Timescale>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub products: Option<BTreeSet<Product>>,
    pub bounds: Bounds,
}

/// What became of a proposal, and what would have under the terms that are tried.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TrialItem {
    pub proposal_id: Id,
    pub market_date: Date,
    pub status: ProposalStatus,
    /// Whether an envelope did release it, with no person.
    pub released_alone: bool,
    pub would_release: bool,
    /// Why it would not. They call the envelope `draft`.
    pub reasons: Vec<Reason>,
}
