//! Forecasts, schedules and bids, through the planner's public functions.

mod bid;
mod forecast;
mod made_up;
mod schedule;
