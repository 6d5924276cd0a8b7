//! Says whether an MPI build is tied to InfiniBand, and how to relaunch or rebuild it for Ethernet or RoCE.
#![allow(dead_code, unused_imports, unused_macros)]

mod act;
mod diagnose;
mod fabric;
mod fact;
mod gather;
mod input;
mod knowledge;
mod scan;
mod stack;
mod version;

pub use fabric::Fabric;
pub use gather::{Evidence, Host, gather};
