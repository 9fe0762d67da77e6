//! The dispatch optimiser, judged in decimals. Every plan made here is checked against every limit.

mod by_hand;
mod case;
mod limits_by_hand;
mod limits_properties;
mod portfolio;
mod properties;
mod random;
mod random_limits;
mod simplex;
