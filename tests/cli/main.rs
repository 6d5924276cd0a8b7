//! Tests that drive the real binary. One crate, so that they link once.

mod builds;
mod cases;
mod closure;
mod facts;
mod fix;
mod installations;
mod command;
mod facts;
mod fix;
mod jobs;
mod listings;
mod logs;
mod models;
mod recorded;
mod support;
mod swap;
mod symptoms;
mod tickets;
mod toolchain;
mod verify;
