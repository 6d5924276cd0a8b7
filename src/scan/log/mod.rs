//! Job logs, matched against the symptom catalogue.

use std::io::{self, Read};

use crate::fact::Fact;
use crate::input::Document;

pub(crate) fn scan(_document: &Document) -> Vec<Fact> {
    Vec::new()
}

/// Reads a log of any length in bounded memory.
pub(crate) fn stream(_name: &str, _text: impl Read) -> io::Result<Vec<Fact>> {
    Ok(Vec::new())
}
