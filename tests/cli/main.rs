//! Tests that drive the real binary. One crate, so that they link once.

mod facts;
mod listings;
mod models;
mod support;
