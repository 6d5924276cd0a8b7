//! Tests that drive the real binary. One crate, so that they link once.

mod architectures;
mod builds;
mod cases;
mod closure;
mod collect;
mod command;
mod facts;
mod fix;
mod install;
mod installations;
mod jobs;
mod listings;
mod logs;
mod models;
mod nodes;
mod recipes;
mod recipes_modules;
mod recorded;
mod site;
mod srun;
mod support;
mod swap;
mod symptoms;
mod tickets;
mod toolchain;
mod verify;
