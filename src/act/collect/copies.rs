//! Chooses how much of each file people get to read.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::fact::{Claim, Origin};
use crate::gather::{Evidence, bundle};
use crate::input::{self, Document, Input};

/// A longer file is a log or a listing, of which the lines that matter will do.
const WHOLE_BYTES: usize = 32 << 10;
const CONTEXT_LINES: usize = 5;
const LAST_LINES: usize = 30;
const LINE_BYTES: usize = 2000;
const EXCERPT_LINES: usize = 400;
/// Thousands of ranks' logs say the same. Files past this many are in the evidence only.
const MOST_COPIES: usize = 40;

pub(crate) struct Copy {
    pub name: String,
    pub masked_name: String,
    pub text: String,
    /// How much of the file it is, in words.
    pub extent: String,
    /// A line left out may be the one that shows a word to be a name or a secret.
    pub(super) whole: Option<String>,
}

impl Copy {
    fn new(name: &str, extent: impl Into<String>, text: String) -> Self {
        Self { name: name.to_owned(), masked_name: String::new(), text, extent: extent.into(), whole: None }
    }
}

pub(super) fn of(evidence: &Evidence, given: &[PathBuf]) -> Vec<Copy> {
    let mut cited: BTreeMap<&str, BTreeMap<usize, &Origin>> = BTreeMap::new();
    for origin in bundle::origins(evidence) {
        origin.line().into_iter().for_each(|line| _ = cited.entry(&origin.path).or_default().insert(line, origin));
    }
    let is_given = |name: &str| given.iter().any(|path| path.strip_prefix(".").unwrap_or(path) == Path::new(name));
    // A file that says nothing of MPI may be anything, so it is taken only if the user named it.
    let named = evidence.inputs.unrecognised.iter().filter(|name| is_given(name));
    named.for_each(|name| _ = cited.entry(name).or_default());

    let mut messages: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for fact in &evidence.facts {
        if let Claim::Symptom(sighting) = &fact.claim {
            messages.entry(&fact.origin.path).or_default().insert(&sighting.id);
        }
    }
    let mut files = Vec::from_iter(cited);
    // Scripts, and the first log with each set of messages, come before the logs that repeat them.
    let mut seen = BTreeSet::new();
    files.sort_by_cached_key(|(name, _)| messages.get(name).is_some_and(|ids| !seen.insert(ids)));
    let is_users = |name: &str| {
        is_given(name)
            || given
                .iter()
                .any(|it| Path::new(name).starts_with(it) || it == Path::new(".") && Path::new(name).is_relative())
    };
    let copy = |(name, lines): (&str, BTreeMap<usize, &Origin>)| {
        let from_file = (is_users(name) && Path::new(name).is_file()).then(|| from_file(name, &lines)).flatten();
        from_file.or_else(|| (!lines.is_empty()).then(|| quoted_only(name, &lines)))
    };
    files.into_iter().filter_map(copy).take(MOST_COPIES).collect()
}

pub(super) fn of_host(host: &Evidence) -> Copy {
    let lines = host.facts.iter().map(|fact| format!("{}: {}\n", fact.origin, fact.origin.text));
    let lines: indexmap::IndexSet<String> = lines.collect();
    Copy::new("this-node.txt", "devices, limits and MPI variables", lines.into_iter().collect())
}

fn from_file(name: &str, cited: &BTreeMap<usize, &Origin>) -> Option<Copy> {
    match input::open(Path::new(name)).ok()? {
        Input::Text(document) if document.text().len() <= WHOLE_BYTES && !cited.is_empty() => {
            Some(Copy::new(name, "whole", document.text().to_owned()))
        }
        Input::Text(document) => {
            Some(Copy { whole: studied(&document), ..excerpt(name, document.text().as_bytes(), cited)? })
        }
        Input::Long(head, whole) => Some(Copy { whole: studied(&head), ..excerpt(name, whole, cited)? }),
        _ => None,
    }
}

/// A job prints who and where it is at the start of its log.
fn studied(document: &Document) -> Option<String> {
    Some(document.text()[..document.text().floor_char_boundary(WHOLE_BYTES)].to_owned())
}

/// The cited lines with their neighbours, and the file's end.
fn excerpt(name: &str, text: impl Read, cited: &BTreeMap<usize, &Origin>) -> Option<Copy> {
    let (mut reader, mut line, mut total) = (BufReader::new(text), Vec::new(), 0);
    let (mut kept, mut last) = (BTreeMap::new(), VecDeque::new());
    while reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut line).ok()? > 0 {
        if !line.ends_with(b"\n") && reader.skip_until(b'\n').ok()? > 0 {
            // Half of a secret would not be recognised.
            line.truncate(line.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
        }
        total += 1;
        let is_near = cited.range(total - total.min(CONTEXT_LINES)..=total + CONTEXT_LINES).next().is_some();
        if is_near && kept.len() < EXCERPT_LINES {
            kept.insert(total, line.clone());
        }
        let spare = if last.len() == LAST_LINES { last.pop_front().map(|(_, bytes)| bytes) } else { None };
        last.push_back((total, std::mem::replace(&mut line, spare.unwrap_or_default())));
        line.clear();
    }
    kept.extend(last);
    let extent = format!("{} of {total} lines", kept.len());
    Some(Copy::new(name, extent, with_gaps(kept.iter().map(|(number, line)| (*number, String::from_utf8_lossy(line))))))
}

/// For a file that was sourced from elsewhere, or that cannot be read twice.
fn quoted_only(name: &str, cited: &BTreeMap<usize, &Origin>) -> Copy {
    let lines = cited.iter().take(EXCERPT_LINES).map(|(number, origin)| (*number, &origin.text));
    Copy::new(name, "the lines that the diagnosis rests on", with_gaps(lines))
}

fn with_gaps(lines: impl Iterator<Item = (usize, impl AsRef<str>)>) -> String {
    let (mut text, mut next) = (String::new(), 1);
    for (number, line) in lines {
        if number != next {
            text += &format!("[... line {number}:]\n");
        }
        text.extend([line.as_ref().trim_end(), "\n"]);
        next = number + 1;
    }
    text
}
