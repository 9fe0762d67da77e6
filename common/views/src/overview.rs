//! What a control room keeps in view: the whole plant at one moment, and one resource's day.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::product::Product;
use vppflow_domain::resource::PowerLimit;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{Mw, Mwh};

use crate::now::{Loading, NowItem, ResourceState, UnitNow};

/// The plant at one moment. Each list of powers is empty, or has a value for every interval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    pub at: Timestamp,
    /// The day that is running then.
    pub market_date: Date,
    /// Its plan in force.
    pub plan_id: Option<Id>,
    pub position_mw: Vec<Mw>,
    /// The sum of the commands in force.
    pub commanded_mw: Vec<Mw>,
    /// The sum of the units' reports; `null` where none has reported.
    pub reported_mw: Vec<Option<Mw>>,
    /// The sum of the units' `setpoint_mw`.
    pub setpoint_mw: Option<Mw>,
    /// The sum of their `delivered_mw`.
    pub delivered_mw: Option<Mw>,
    /// The earliest of their `measured_until`.
    pub measured_until: Option<Timestamp>,
    /// The sum of their `stored_mwh`.
    pub stored_mwh: Option<Mwh>,
    /// The sum of their `capacity_mwh`.
    pub capacity_mwh: Option<Mwh>,
    /// How many units are in each state, the worst first.
    pub states: Vec<StateCount>,
    /// The first 20 of the `units` view.
    pub units: Vec<UnitNow>,
    /// The first 10 of the `loadings` view.
    pub loadings: Vec<Loading>,
    pub connections: usize,
    /// The first 20 gateways that have named themselves in a `telemetry`, the longest silent first.
    pub gateways: Vec<GatewayContact>,
    /// What the market's timetable wants next, the earliest first.
    pub gates: Vec<Gate>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StateCount {
    pub state: ResourceState,
    pub units: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GatewayContact {
    pub name: String,
    pub heard_at: Timestamp,
    /// Whether `gateway_silent` is firing for it.
    pub silent: bool,
}

/// A time by which something is due.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub kind: GateKind,
    /// Of a bid or an award. Left out, it is `DAY_AHEAD`.
    #[serde(default, skip_serializing_if = "Product::is_day_ahead")]
    pub product: Product,
    pub market_date: Date,
    pub due_at: Timestamp,
    pub done: bool,
    /// The bid or the plan for that day that waits for a person.
    pub waiting_id: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum GateKind {
    /// A bid must be released by gate closure.
    Bid,
    /// The exchange's result is due.
    Award,
    /// A plan must be released before the day begins.
    Plan,
    /// The meter's readings are due.
    Metering,
}

/// One resource's day. Each list of powers has a value for every interval.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResourceDay {
    #[serde(flatten)]
    pub now: NowItem,
    pub market_date: Date,
    /// The most that it can deliver, as plans see it.
    pub max_mw: Vec<Mw>,
    /// The most that it can absorb.
    pub min_mw: Vec<Mw>,
    pub setpoints_mw: Vec<Option<Mw>>,
    /// How many resources its unit has.
    pub unit_resources: usize,
    /// Its unit's command.
    pub unit_commanded_mw: Vec<Option<Mw>>,
    /// Its unit's report.
    pub unit_reported_mw: Vec<Option<Mw>>,
    /// What its store holds when each interval starts, and then when the day ends: the latest
    /// reading, rolled forward through the commands. It is empty without a store.
    pub levels_mwh: Vec<Mwh>,
    /// The first 20 limits from `availability` that are not over.
    pub restrictions: Vec<RestrictionItem>,
    /// Its latest 20, newest first.
    pub faults: Vec<FaultItem>,
}

/// A later one replaces an earlier one for the time that it covers.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RestrictionItem {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub max_mw: Option<PowerLimit>,
    pub min_mw: Option<PowerLimit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FaultItem {
    pub fault: String,
    pub from: Timestamp,
    /// `null` while it lasts.
    pub until: Option<Timestamp>,
}

vppflow_domain::spelt_as_in_json!(GateKind);
