//! What a fleet can do: its limits, its connections, its stored energy, and how it follows its commands.
//!
//! It is physics alone, in decimals. It stores nothing, and decides nothing.

#![deny(clippy::float_arithmetic)]

mod asset;
mod capability;
mod delivery;
mod fleet;
mod fulfilment;
mod scope;

pub use asset::{Asset, Departure, EnergyStore};
pub use capability::*;
pub use delivery::{Delivery, Reports, UnitReport};
pub use fleet::{Fleet, check_connections, check_limits, efficiency_missing, unknown_resource};
pub use fulfilment::{ByResource, Fulfilments};
pub use scope::Scope;
