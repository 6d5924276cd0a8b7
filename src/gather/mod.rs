//! Reads the given paths and follows what they refer to, giving the evidence about one job.

mod binary;
mod host;

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::fact::Fact;
use crate::input::{self, Entry, Input};
use crate::scan;

/// Everything that was read, as facts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub(crate) facts: Vec<Fact>,
    pub(crate) skipped: Vec<(String, String)>,
}

/// Reads `paths`, and the live host if `host` is set.
pub fn gather(paths: &[PathBuf], host: bool) -> Evidence {
    let mut evidence = Evidence::default();
    let mut binaries = Vec::new();
    for entry in input::walk(paths, binary::is_installation) {
        let (name, input) = match entry {
            Entry::Stdin => ("-".to_owned(), input::read("-", None, Box::new(io::stdin()))),
            Entry::File { path, .. } => (path.display().to_string(), input::open(&path)),
            Entry::Installation(path) => (path.display().to_string(), Ok(Input::Binary(path))),
            Entry::Unreadable { path, reason } => (path.display().to_string(), Err(io::Error::other(reason))),
        };
        let facts = input.and_then(|input| match input {
            Input::Text(document) => Ok(scan::scan(&document)),
            Input::Long(_, text) => scan::log::stream(&name, text),
            Input::Binary(path) => {
                binaries.push(path);
                Ok(Vec::new())
            }
            Input::Data => Ok(Vec::new()),
        });
        match facts {
            Ok(facts) => evidence.facts.extend(facts),
            Err(error) => evidence.skipped.push((name, error.to_string())),
        }
    }
    if host {
        evidence.facts.extend(host::read());
    }
    let mut inspector = binary::Inspector::new(&|name| std::env::var(name).ok());
    for path in binaries {
        match inspector.inspect(&path) {
            Ok(facts) => evidence.facts.extend(facts),
            Err(error) => evidence.skipped.push((path.display().to_string(), error.to_string())),
        }
    }
    evidence
}
