//! The users that `deploy/users` makes, on a real server: each can do its work, and nothing else.
#![cfg(unix)]

mod guards;
mod leaf;
mod roles;
mod secrets;
mod site;
