//! Files in and out, as users save and open them.

mod clocks;
mod columns;
mod deals;
mod export;
mod forecasts;
mod formats;
mod inputs;
mod layouts;
mod limits;
mod market_prices;
mod meters;
mod orders;
mod plant;
mod publishers;
mod real_files;
mod reconcile;
mod records;
mod resources;
mod sites;
mod stated;
mod statement_terms;
mod support;
mod units;
