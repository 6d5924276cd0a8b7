//! The machine that the doctor runs on.

use crate::fact::Fact;

pub(crate) fn read() -> Vec<Fact> {
    Vec::new()
}
