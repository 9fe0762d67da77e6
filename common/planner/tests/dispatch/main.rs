//! The dispatch optimiser, judged in decimals. Every plan made here is checked against every limit.

mod by_hand;
mod case;
mod properties;
mod random;
mod simplex;
