//! The kinds of input, and the role of worker that decides each.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::id::Token;
use crate::settings::Person;
use crate::{input, spelt_as_in_json};

/// Hands the macro `$then` every kind of input: its body, its role, the module whose `decide`
/// handles it, and whether a person signs it in a live pool. A new kind is a line here.
#[macro_export]
macro_rules! input_kinds {
    ($then:ident) => {
        $then! {
            Pool(PoolDocument)               Approval   approval::pool            true,
            Resources(FleetChange)           Approval   approval::resources       true,
            Envelope(EnvelopeDocument)       Approval   approval::envelope        true,
            Decision(Vote)                   Approval   approval::decision        true,
            Control(Control)                 Approval   approval::control         true,
            Acknowledgement(Acknowledgement) Approval   approval::acknowledgement true,
            GatewayHalt(GatewayHalt)         Approval   step::gateway_halt        false,
            Tick(Tick)                       Approval   approval::tick            false,
            ArchiveNotice(ArchiveNotice)     Approval   approval::archive_notice  false,
            Narration(Narration)             Approval   approval::narration       false,
            Contract(Contract)               Bid        bid::contract             false,
            Prices(Prices)                   Bid        bid::prices               false,
            SituationRequest(DayRequest)     Bid        bid::situation_request    false,
            BidRequest(BidRequest)           Bid        bid::bid_request          false,
            Bid(OwnBid)                      Bid        bid::bid                  true,
            Award(Award)                     Award      award::award              false,
            Trade(Trade)                     Award      award::trade              false,
            ReserveAward(ReserveAward)       Award      award::reserve_award      false,
            Activation(Activation)           Award      award::activation         false,
            Availability(Availability)       Award      award::availability       false,
            PowerForecast(PowerForecast)     Award      award::power_forecast     false,
            Receipt(Receipt)                 Execution  execution::receipt        false,
            Execution(Execution)             Execution  execution::execution      false,
            Telemetry(Telemetry)             Execution  execution::telemetry      false,
            Simulate(Simulate)               Execution  execution::simulate       false,
            Metering(Metering)               Metering   metering::metering        false,
            SiteReadings(SiteReadings)       Metering   metering::site_readings   false,
            Adjustment(Adjustment)           Metering   metering::adjustment      true,
            Closing(Closing)                 Metering   metering::closing         true,
        }
    };
}

macro_rules! declare {
    ($($kind:ident($body:ident) $role:ident $worker:ident::$handler:ident $is_signed:literal,)+) => {
        /// The last token of an input's subject.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Kind {
            $($kind),+
        }

        impl Kind {
            pub const ALL: [Self; [$(Kind::$kind),+].len()] = [$(Self::$kind),+];

            /// Whether it is something that a person does, and so is signed in a live pool.
            pub const fn is_signed(self) -> bool {
                match self {
                    $(Self::$kind => $is_signed),+
                }
            }

            pub const fn role(self) -> Role {
                match self {
                    $(Self::$kind => Role::$role),+
                }
            }

            /// The schema of its body, less the fields that every input has.
            pub fn body_schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self {
                    $(Self::$kind => input::$body::json_schema(generator)),+
                }
            }
        }
    };
}

input_kinds!(declare);

/// The sender's name on what a console publishes, as in `award@console`.
pub const CONSOLE: &str = "console";

impl Kind {
    /// Whether machines send it unsigned, and a person may sign it. A live pool checks any such
    /// signature, and takes the kind from a console only with one.
    pub const fn may_be_signed(self) -> bool {
        !self.is_signed() && !self.signer_roles().is_empty()
    }

    /// A `HUMAN` with one of these roles may sign it. There are none for a kind that any listed
    /// human may sign, and none for one that neither [is](Self::is_signed) nor
    /// [may be](Self::may_be_signed) signed.
    pub const fn signer_roles(self) -> &'static [&'static str] {
        const LEAD: &str = Person::DECIDER;
        match self {
            Self::Pool | Self::Resources => &[Person::ADMIN],
            Self::Envelope | Self::Decision | Self::Control => &[LEAD],
            Self::Adjustment | Self::Closing => &[Person::BOOKKEEPER],
            Self::Award | Self::Prices | Self::BidRequest => &[LEAD, Person::TRADER],
            Self::Trade | Self::ReserveAward | Self::Activation => &[LEAD, Person::TRADER],
            Self::Availability => &[LEAD, Person::ADMIN],
            Self::Metering | Self::SiteReadings => &[LEAD, Person::BOOKKEEPER],
            _ => &[],
        }
    }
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

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Bid, Self::Award, Self::Execution, Self::Metering, Self::Approval];

    /// The role that decides inputs with that last token. Unknown kinds fall to `Approval`.
    pub fn deciding(kind: &str) -> Self {
        kind_and_sender(kind).0.parse().map_or(Self::Approval, Kind::role)
    }
}

/// Splits a last token such as `receipt@gateway-north`. A server's accounts add the user's name on
/// the way in, so the sender cannot choose it.
pub fn kind_and_sender(token: &str) -> (&str, Option<Token>) {
    let stamped = token.split_once('@').and_then(|(kind, user)| Some((kind, user.parse().ok()?)));
    stamped.map_or((token, None), |(kind, user)| (kind, Some(user)))
}
