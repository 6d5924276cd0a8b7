//! Tests that drive the real binary. One crate, so that they link once.

mod cases;
mod closure;
mod facts;
mod fix;
mod installations;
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
