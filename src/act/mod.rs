//! The only code that starts processes or writes files.

pub(crate) mod fix;
mod orphans;
pub(crate) mod process;
pub(crate) mod verify;
