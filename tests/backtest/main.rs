//! `vppflow backtest`, as a user runs it.

mod by_hand;
mod case;
mod causality;
mod limits;
mod markets;
mod page;
mod portfolio;
mod products;
mod real_files;
mod refusals;
mod sun_and_load;
