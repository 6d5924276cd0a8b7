//! Tests that drive the real binary. One crate, so that they link once.

mod facts;
mod fix;
mod listings;
mod logs;
mod models;
mod support;
mod symptoms;
mod tickets;
