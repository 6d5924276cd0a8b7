//! Tests that drive the real binary. One crate, so that they link once.

mod cases;
mod facts;
mod fix;
mod listings;
mod logs;
mod models;
mod recorded;
mod support;
mod symptoms;
mod tickets;
