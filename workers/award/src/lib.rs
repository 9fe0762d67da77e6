//! The award role: the pure handlers of awards and availability.

pub mod availability;
pub mod award;
