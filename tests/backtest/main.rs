//! `vppflow backtest`, as a user runs it.

mod by_hand;
mod case;
mod causality;
mod markets;
mod page;
mod real_files;
mod refusals;
