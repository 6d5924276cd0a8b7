//! Reads the given paths and follows what they refer to, giving the evidence about one job.

mod archive;
mod binary;
pub(crate) mod bundle;
mod evidence;
mod follow;
mod host;
mod includes;
mod module_trees;
mod modules;
mod parallel;
mod rank_logs;
pub(crate) mod site;
mod source_trees;
pub(crate) mod survey;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use binary::Inspector;
pub use evidence::Evidence;
pub(crate) use evidence::{Inputs, Skipped};
use includes::{Given, Neighbours};
use indicatif::ProgressBar;
use rank_logs::RankLogs;
use typed_arena::Arena;

use crate::fact::{Claim, Fact};
use crate::input::{self, Document, Entry, Input};
use crate::scan;

/// Whether the machine that the doctor runs on is part of the evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// When there is no path, or an executable among them.
    #[default]
    Auto,
    /// Always.
    Read,
    /// Never. An executable's libraries are still resolved.
    Ignore,
}

/// Reads files, folders and `-` as evidence about one job. Nothing that is read is ever run.
pub fn gather(paths: &[PathBuf], host: Host) -> Evidence {
    gather_showing(paths, host, &ProgressBar::hidden())
}

pub(crate) fn gather_showing(paths: &[PathBuf], host: Host, progress: &ProgressBar) -> Evidence {
    gather_with(paths, host, Vec::new(), progress)
}

/// As if each of `drafts` had been saved over the file of its name.
pub(crate) fn gather_drafts(paths: &[PathBuf], host: Host, drafts: Vec<Document>) -> Evidence {
    gather_with(paths, host, drafts, &ProgressBar::hidden())
}

fn gather_with(paths: &[PathBuf], host: Host, drafts: Vec<Document>, progress: &ProgressBar) -> Evidence {
    let entries = input::walk(paths, binary::is_installation, source_trees::is_source);
    let tasks = tasks(&entries);
    let in_full = || tasks.iter().filter_map(Task::in_full);
    let reads_host = host == Host::Read || (host == Host::Auto && (paths.is_empty() || in_full().any(is_program)));
    let given = Given::new(in_full().filter_map(Entry::file), reads_host).holding(drafts);
    progress.set_length(entries.len() as u64);
    let readings = parallel::map(
        &tasks,
        || (),
        |(), task| {
            progress.inc(1);
            read(task, &given)
        },
    );
    let mut readings: Vec<Reading> = readings.into_iter().flatten().collect();

    let is_bundle = |reading: &&Reading| matches!(reading.content, Ok(Content::Bundle(_)));
    let bundles: Vec<String> = readings.iter().filter(is_bundle).map(|reading| reading.name.clone()).collect();
    readings.retain(|reading| !bundles.iter().any(|bundle| bundle::accompanies(bundle, &reading.name)));
    module_trees::sort_out(&mut readings);

    // A sourced file counts where it is sourced. Files that source each other still count once.
    let mut included = BTreeSet::new();
    for reading in &readings {
        if !included.contains(&reading.name) {
            included.extend(reading.included.iter().filter(|name| **name != reading.name).cloned());
        }
    }
    let mut evidence = Evidence::default();
    evidence.inputs.paths = paths.iter().map(|path| path.display().to_string()).collect();
    let (mut binaries, mut bundled) = (Vec::new(), Vec::new());
    for Reading { name, content, .. } in readings {
        match content {
            Ok(Content::Facts(facts)) if included.contains(&name) => {
                evidence.facts.extend(facts.into_iter().filter(|fact| matches!(fact.claim, Claim::Flaw(_))));
            }
            _ if included.contains(&name) => {}
            Ok(Content::Binary(path)) => binaries.push(path),
            Ok(Content::Facts(facts)) => evidence.add(name, Ok(facts)),
            Ok(Content::Bundle(Ok(stored))) => bundled.push((name, stored)),
            Ok(Content::Bundle(Err(error))) | Err(error) => evidence.add(name, Err(error.to_string())),
        }
    }
    evidence.inputs.read.extend(included);
    if reads_host {
        host::add_to(&mut evidence);
    }
    follow::programs(&mut evidence, &binaries);
    // Last, since a bundle's paths are another machine's and must not be followed here.
    bundled.into_iter().for_each(|(name, stored)| evidence.absorb(name, stored));
    evidence
}

enum Task<'e> {
    Read(&'e Entry),
    SearchLog(&'e Path),
}

impl<'e> Task<'e> {
    fn in_full(&self) -> Option<&'e Entry> {
        if let Self::Read(entry) = self { Some(entry) } else { None }
    }
}

fn tasks(entries: &[Entry]) -> Vec<Task<'_>> {
    let mut rank_logs = RankLogs::default();
    let task = |entry| match Entry::file(entry) {
        Some(path) if rank_logs.is_further(&path.to_string_lossy()) => Task::SearchLog(path),
        _ => Task::Read(entry),
    };
    entries.iter().map(task).collect()
}

struct Reading {
    name: String,
    content: io::Result<Content>,
    included: Vec<String>,
}

enum Content {
    Facts(Vec<Fact>),
    /// Read last, since the job's settings decide which libraries it loads.
    Binary(PathBuf),
    Bundle(io::Result<Evidence>),
}

/// An archive gives one reading for each of its members.
fn read(task: &Task, given: &Given) -> Vec<Reading> {
    match task {
        Task::Read(entry) => match entry.file().and_then(|path| given.held(path)) {
            Some(draft) => vec![read_document(draft, given)],
            None => read_input(&entry.name(), entry.open(), given),
        },
        Task::SearchLog(path) => search_log(&input::name_of(path), input::open_log(path), given),
    }
}

fn search_log(name: &str, input: io::Result<Input>, given: &Given) -> Vec<Reading> {
    let facts = match input {
        Ok(Input::Text(document)) => Ok(scan::log::scan(&document)),
        Ok(Input::Long(_, text)) => scan::log::stream(name, text),
        other => return read_input(name, other, given),
    };
    vec![Reading { name: name.to_owned(), content: facts.map(Content::Facts), included: Vec::new() }]
}

fn read_input(name: &str, input: io::Result<Input>, given: &Given) -> Vec<Reading> {
    let arena = Arena::new();
    let neighbours = Neighbours::new(given, &arena);
    let content = match input {
        Ok(Input::Packed(packed)) => return archive::read(name, packed),
        Ok(Input::Text(document)) => return vec![read_document(&document, given)],
        Ok(Input::Long(head, text)) if bundle::is_bundle(head.text()) => Ok(Content::Bundle(bundle::read(text))),
        Ok(Input::Long(head, text)) if survey::is_long_survey(head.text()) => {
            survey::from_long(head.text(), text).map(|survey| Content::Facts(survey.into_facts(name)))
        }
        Ok(Input::Long(head, text)) => scan::pasted(arena.alloc(head), &neighbours)
            .map_err(io::Error::other)
            .and_then(|opening| Ok(Content::Facts([opening, scan::log::stream(name, text)?].concat()))),
        Ok(Input::Binary(path)) => Ok(Content::Binary(path)),
        Ok(Input::Data) => Ok(Content::Facts(Vec::new())),
        Err(error) => Err(error),
    };
    vec![Reading { name: name.to_owned(), content, included: neighbours.included() }]
}

fn read_document(document: &Document, given: &Given) -> Reading {
    if bundle::is_bundle(document.text()) {
        let content = Ok(Content::Bundle(bundle::read(document.text().as_bytes())));
        return Reading { name: document.name().to_owned(), content, included: Vec::new() };
    }
    let arena = Arena::new();
    let neighbours = Neighbours::new(given, &arena);
    let facts = if survey::is_json(document.text()) {
        survey::from_json(document.text().as_bytes()).map(|survey| survey.into_facts(document.name()))
    } else {
        scan::scan(document, &neighbours).map_err(io::Error::other)
    };
    let content = facts.map(Content::Facts);
    Reading { name: document.name().to_owned(), content, included: neighbours.included() }
}

fn is_program(entry: &Entry) -> bool {
    matches!(entry, Entry::Installation(_)) || entry.file().is_some_and(input::is_executable)
}
