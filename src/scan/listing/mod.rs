//! The output of tools that describe a node or an MPI.

use crate::fact::Fact;
use crate::input::paste::Section;

pub(crate) fn scan(_sections: &[Section]) -> Vec<Fact> {
    Vec::new()
}
