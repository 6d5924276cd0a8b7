//! Tests that drive the real binary. One crate, so that they link once.

mod builds;
mod architectures;
mod cases;
mod closure;
mod command;
mod facts;
mod facts;
mod fix;
mod fix;
mod install;
mod installations;
mod jobs;
mod listings;
mod logs;
mod models;
mod recipes;
mod recipes_modules;
mod recorded;
mod support;
mod swap;
mod symptoms;
mod tickets;
mod toolchain;
mod verify;
