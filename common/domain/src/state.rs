//! A pool's state: a small head, and a history that is asked by key.
//!
//! So neither memory nor the time for an input grows with a pool's age.

mod accounts;
mod books;
mod capability;
mod fold;
mod fold_events;
mod fold_money;
mod governance;
mod history;
mod learning;
mod mentions;
mod meters;
mod plant;
mod pool;
mod tables;

pub use accounts::*;
pub use books::*;
pub use capability::Outlook;
pub use governance::*;
pub use history::{Changes, History, InMemory, Key, Order, Overlay};
pub use learning::*;
pub use mentions::{Mention, MentionKey, Mentions};
pub use meters::*;
pub use plant::*;
pub use pool::{Pool, key_of};
pub use tables::{Index, Record, Stored};
