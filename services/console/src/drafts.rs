//! Forms whose inputs are drafted here. The person reads what a draft would do, and only then does
//! their browser sign it and send it.

pub mod envelope;
pub mod fleet;
pub mod order;
pub mod outage;
mod preview;
mod record;
pub mod upload;
