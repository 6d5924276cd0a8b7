//! Facts become verdicts, a cause, findings and remedies. No I/O.

pub(crate) mod finding;
pub(crate) mod symptoms;
