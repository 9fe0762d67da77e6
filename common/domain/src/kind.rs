//! The kinds of input, and the role of worker that decides each.

use serde::{Deserialize, Serialize};

use crate::spelt_as_in_json;

/// The last token of an input's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Pool,
    Resources,
    Envelope,
    Decision,
    Control,
    GatewayHalt,
    Tick,
    Narration,
    Contract,
    Prices,
    SituationRequest,
    BidRequest,
    Bid,
    Award,
    Availability,
    Receipt,
    Execution,
    Simulate,
    Metering,
    SiteReadings,
    Adjustment,
    Closing,
}

/// A share of the work that a worker can be started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Bid,
    Award,
    Execution,
    Metering,
    Approval,
}

spelt_as_in_json!(Kind, Role);

impl Kind {
    pub const ALL: [Self; 22] = [
        Self::Pool,
        Self::Resources,
        Self::Envelope,
        Self::Decision,
        Self::Control,
        Self::GatewayHalt,
        Self::Tick,
        Self::Narration,
        Self::Contract,
        Self::Prices,
        Self::SituationRequest,
        Self::BidRequest,
        Self::Bid,
        Self::Award,
        Self::Availability,
        Self::Receipt,
        Self::Execution,
        Self::Simulate,
        Self::Metering,
        Self::SiteReadings,
        Self::Adjustment,
        Self::Closing,
    ];

    /// Whether it is something that a person does, and so is signed in a live pool.
    pub const fn is_signed(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Pool | Resources | Envelope | Decision | Control | Bid | Adjustment | Closing
        )
    }

    pub const fn role(self) -> Role {
        use Kind::*;
        match self {
            Pool | Resources | Envelope | Decision | Control | GatewayHalt | Tick | Narration => {
                Role::Approval
            }
            Contract | Prices | SituationRequest | BidRequest | Bid => Role::Bid,
            Award | Availability => Role::Award,
            Receipt | Execution | Simulate => Role::Execution,
            Metering | SiteReadings | Adjustment | Closing => Role::Metering,
        }
    }
}

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Bid, Self::Award, Self::Execution, Self::Metering, Self::Approval];

    /// The role that decides inputs with that last token. Unknown kinds fall to `Approval`.
    pub fn deciding(kind: &str) -> Self {
        kind.parse().map_or(Self::Approval, Kind::role)
    }
}
