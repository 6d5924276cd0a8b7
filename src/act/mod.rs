//! The only code that starts processes or writes files.

mod orphans;
pub(crate) mod process;
pub(crate) mod verify;
