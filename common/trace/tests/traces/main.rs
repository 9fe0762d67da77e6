//! Traces as agents hand them in. What each should come to is worked out by hand.

mod codecs;
mod completion;
mod properties;
mod work;
