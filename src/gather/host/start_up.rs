//! Tells which of this shell's variables come from a start-up file, and so hold on every node.

use std::path::PathBuf;

use crate::fact::{Claim, Fact, Level};
use crate::gather::includes::Given;
use crate::gather::{Content, read_document};
use crate::input::{self, Input};

/// Those that the shells which ssh starts on other nodes read.
const FILES: [&str; 4] = [".bashrc", ".cshrc", ".tcshrc", ".zshenv"];

/// Gives each inherited setting the line of the start-up file that makes it, if one does.
pub(super) fn trace(environment: &mut [Fact]) {
    let Some(home) =
        std::env::home_dir().filter(|_| environment.iter().any(|fact| matches!(fact.claim, Claim::Setting(_))))
    else {
        return;
    };
    let made: Vec<Fact> = FILES.iter().flat_map(|name| facts_in(home.join(name))).collect();
    for fact in environment {
        let Claim::Setting(inherited) = &fact.claim else { continue };
        let is_its_source = |other: &&Fact| matches!(&other.claim, Claim::Setting(made) if made.level == Level::Startup && (&made.name, &made.value) == (&inherited.name, &inherited.value));
        if let Some(source) = made.iter().find(is_its_source) {
            *fact = source.clone().within(None);
        }
    }
}

fn facts_in(path: PathBuf) -> Vec<Fact> {
    let Some(Ok(Input::Text(document))) = path.is_file().then(|| input::open(&path)) else { return Vec::new() };
    match read_document(&document, &Given::new(std::iter::empty(), true)).content {
        Ok(Content::Facts(facts)) => facts,
        _ => Vec::new(),
    }
}
