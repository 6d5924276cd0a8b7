//! `mpi-doctor explain`.

use std::io::{self, Read};

use clap::Args;

use super::{Failure, Status, print};
use crate::fact::Claim;
use crate::knowledge::symptoms::{Entry, Part};
use crate::report::page::Page;
use crate::report::reference::{self, Explanation};
use crate::scan::log;

/// A few words can stand in many messages.
const MOST_RESEMBLING: usize = 3;

/// Say what a rule or an error message means, and what may help
#[derive(Args)]
pub(super) struct Explain {
    /// A rule's id, a line from a log, or - for standard input
    #[arg(value_name = "RULE|MESSAGE", required_unless_present = "all", allow_hyphen_values = true)]
    words: Vec<String>,
    /// Print every rule, as Markdown
    #[arg(long, conflicts_with = "words")]
    all: bool,
}

impl Explain {
    pub(super) fn run(self) -> Result<Status, Failure> {
        if self.all {
            return print(&reference::markdown()).map(|()| Status::Clean);
        }
        let text = self.words.join(" ");
        let explanations = match Explanation::named(text.trim()) {
            Some(explanation) => vec![explanation],
            None if text == "-" => explained(shown_in(io::stdin())?),
            None => {
                let shown = shown_in(text.as_bytes())?;
                explained(if shown.is_empty() { resembling(&text) } else { shown })
            }
        };
        if explanations.is_empty() {
            return Err(unknown(&text).into());
        }
        let mut page = Page::default();
        explanations.iter().for_each(|explanation| explanation.write(&mut page));
        print(&page.into_text()).map(|()| Status::Clean)
    }
}

fn explained(entries: Vec<Entry>) -> Vec<Explanation> {
    entries.into_iter().filter_map(|entry| Explanation::named(entry.id())).collect()
}

/// The most telling first. Lines that only give facts count when there is nothing else.
fn shown_in(text: impl Read) -> io::Result<Vec<Entry>> {
    let entries = log::stream("-", text)?.into_iter().filter_map(|fact| match fact.claim {
        Claim::Symptom(sighting) => Entry::named(&sighting.id),
        _ => None,
    });
    let mut entries: Vec<Entry> = entries.filter(|entry| entry.symptom().role != Part::Unexplained).collect();
    entries.sort_by_key(|entry| entry.symptom().role);
    if entries.first().is_some_and(|entry| entry.symptom().role != Part::Context) {
        entries.retain(|entry| entry.symptom().role != Part::Context);
    }
    Ok(entries)
}

/// For a part of a message that is too short for its pattern, or was typed from memory.
fn resembling(text: &str) -> Vec<Entry> {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let wanted = plain(text);
    let holds = |entry: &Entry| entry.symptom().matches.iter().any(|example| plain(example).contains(&wanted));
    let entries: Vec<Entry> = Entry::all().filter(holds).collect();
    if entries.len() <= MOST_RESEMBLING { entries } else { Vec::new() }
}

fn unknown(text: &str) -> String {
    let could_be_id = text.len() < 60 && text.len() > 1 && !text.contains(' ');
    let nearest = || Explanation::ids().min_by_key(|id| strsim::levenshtein(id, text));
    match could_be_id.then(nearest).flatten().filter(|id| strsim::normalized_levenshtein(id, text) > 0.6) {
        Some(id) => format!("there is no rule {text}. Did you mean {id}?"),
        None => "that is no rule or message that the doctor knows. Paste the whole line, or give the whole log to \
                 `mpi-doctor check`: another line may say more."
            .to_owned(),
    }
}
