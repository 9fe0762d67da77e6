//! The execution role: the pure handlers of receipts and reports.

pub mod execution;
pub mod receipt;
mod released;
pub mod simulate;
