//! The metering role: the pure handlers of meter readings and of the books.

pub mod adjustment;
mod checks;
pub mod closing;
pub mod metering;
pub mod site_readings;
