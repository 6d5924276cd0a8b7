//! Keeps account of the words that could choose an MPI or a network, so that none is passed over in silence.
//!
//! In a script that parses, each such word is followed or stands in code that no run reaches. What is left are the
//! words in broken statements, and those that flow into something that the interpreter does not follow.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::syntax::{Script, collect_words};
use super::text::{Field, Place, Text, place};
use super::variables::{Variable, software_in};
use crate::fact::{Claim, Fact, Origin, Shortfall, Unread};
use crate::input::{Excerpt, file_name};
use crate::knowledge::{settings, shell};
use crate::scan::audit::Applied;
use crate::scan::signs::{self, Kind, Sign};

struct Suspect<'a> {
    word: String,
    at: Excerpt<'a>,
    kind: Kind,
}

#[derive(Default)]
pub(super) struct Ledger<'a> {
    /// The first script that was read.
    first: Option<Excerpt<'a>>,
    /// Each is reported unless some fact applies it.
    suspects: IndexMap<Place, Suspect<'a>>,
    /// In a broken script, code may only seem dead. These are cleared by following them.
    unfollowed: BTreeMap<Place, Suspect<'a>>,
    unknown_commands: IndexMap<Place, Field<'a>>,
    notes: Vec<Fact>,
}

impl<'a> Ledger<'a> {
    pub(super) fn file(&self) -> Option<&'a str> {
        self.first.map(|first| first.document.name())
    }

    pub(super) fn parsed(&mut self, script: &Script<'a>) {
        let source = script.source;
        self.first.get_or_insert(source);
        let mut signs = signs::find(source.text).peekable();
        if signs.peek().is_none() {
            return;
        }
        let mut words = Vec::new();
        collect_words(&script.statements, &mut words);
        let words = Stretches::new(words.iter().map(|word| word.start..word.end()));
        let [comments, faults] =
            [&script.comments, &script.faults].map(|ranges| Stretches::new(ranges.iter().cloned()));
        for sign in signs {
            let at = source.narrow(&source.text[sign.bytes.clone()]);
            let suspect = Suspect { word: at.text.to_owned(), at, kind: sign.kind };
            if comments.holds(at.start) || (sign.kind == Kind::Name && !words.holds(at.start)) {
                continue;
            }
            if !words.holds(at.start) || (faults.holds(at.start) && sign.chooses()) {
                self.suspects.insert(place(at), suspect);
            } else if !script.faults.is_empty() {
                self.unfollowed.insert(place(at), suspect);
            }
        }
    }

    pub(super) fn followed(&mut self, word: Excerpt<'a>) {
        let (document, start, length) = place(word);
        self.unfollowed.extract_if((document, start, 0)..(document, start + length, 0), |_, _| true).for_each(drop);
    }

    /// The text goes where it is not followed, and there even a bare value such as `openib` may choose.
    pub(super) fn lost(&mut self, text: &Text<'a>) {
        self.lost_settings(text);
        let known = text.known_parts();
        let values = known.split_whitespace().filter(|word| !word.starts_with(['/', '.']) || word.contains('='));
        for word in values.flat_map(signs::value_words).filter(|word| settings::is_rdma_value(word)) {
            let start = word.as_ptr().addr() - known.as_ptr().addr();
            self.suspect(text, &Sign { kind: Kind::Name, bytes: start..start + word.len() });
        }
    }

    pub(super) fn lost_settings(&mut self, text: &Text<'a>) {
        self.suspect_all(text, Sign::chooses);
    }

    /// For a launch line, whose own options are its reader's to account for.
    pub(super) fn lost_variables(&mut self, text: &Text<'a>) {
        self.suspect_all(text, |sign| sign.kind == Kind::Setting);
    }

    /// Here a launcher or a variable's name is enough.
    pub(super) fn lost_names(&mut self, text: &Text<'a>) {
        self.suspect_all(text, |_| true);
    }

    fn suspect_all(&mut self, text: &Text<'a>, counts: impl Fn(&Sign) -> bool) {
        signs::find(&text.known_parts()).filter(counts).for_each(|sign| self.suspect(text, &sign));
    }

    fn suspect(&mut self, text: &Text<'a>, sign: &Sign) {
        let word = text.slice(sign.bytes.clone());
        if let Some(at) = word.site() {
            self.suspects.entry(place(at)).or_insert_with(|| Suspect { word: word.joined(), at, kind: sign.kind });
        }
    }

    /// An exported variable reaches a program that is not known, and that may launch with it.
    pub(super) fn handed_on(&mut self, name: &str, variable: &Variable<'a>) {
        if settings::is_choosing(name) {
            self.suspects.entry(place(variable.at)).or_insert(Suspect {
                word: name.to_owned(),
                at: variable.at,
                kind: Kind::Setting,
            });
        } else {
            // Wrappers take a launcher's options from variables such as MPI_OPTS.
            self.lost_settings(&variable.text());
        }
    }

    pub(super) fn unknown_command(&mut self, name: &Field<'a>) {
        self.unknown_commands.entry(place(name.at)).or_insert_with(|| name.clone());
    }

    pub(super) fn note(&mut self, fact: Option<Fact>) {
        self.notes.extend(fact.filter(|fact| !self.notes.contains(fact)));
    }

    pub(super) fn fell_short(&mut self, shortfall: Shortfall, at: Excerpt<'a>) {
        if !self.notes.iter().any(|note| note.claim == Claim::Shortfall(shortfall)) {
            self.notes.push(Fact::new(Claim::Shortfall(shortfall), at.origin()));
        }
    }

    pub(super) fn left_out_branches(&mut self) {
        let origin = Origin::described(self.file().unwrap_or_default(), "some combinations of its conditions");
        self.note(Some(Fact::new(Claim::Shortfall(Shortfall::Branches), origin)));
    }

    /// How many suspects there are, for `forget_since`.
    pub(super) fn len(&self) -> usize {
        self.suspects.len()
    }

    pub(super) fn forget_since(&mut self, length: usize) {
        self.suspects.truncate(length);
    }

    /// A script with no launch in sight leaves it to one of its commands.
    pub(super) fn possible_launches(&self, facts: &[Fact], is_job: bool) -> Vec<Fact> {
        let is_about_mpi = facts.iter().any(|fact| match &fact.claim {
            Claim::Mention(mention) => software_in(&mention.text).is_some(),
            Claim::Setting(setting) => settings::is_relevant(&setting.name),
            _ => false,
        });
        let unread = |name: &Field| match shell::all().scripts.matches(file_name(&name.text)) {
            true if is_about_mpi || is_job => Some(Unread::NamedFile(name.text.clone())),
            false if is_job && (is_about_mpi || name.value.is_wholly_unknown()) => {
                Some(Unread::Word(name.text.clone()))
            }
            _ => None,
        };
        self.unknown_commands
            .values()
            .filter_map(|name| Some(Fact::new(Claim::Unread(unread(name)?), name.at.origin())))
            .collect()
    }

    pub(super) fn unaccounted(self, facts: &[Fact]) -> Vec<Fact> {
        let applied = Applied::new(facts);
        let suspects = self.suspects.into_values().chain(self.unfollowed.into_values());
        let open = suspects.filter_map(|suspect| applied.unread(&suspect.word, suspect.kind, suspect.at.origin()));
        self.notes.into_iter().chain(open).collect()
    }
}

/// Ranges of bytes, sorted and apart.
struct Stretches(Vec<std::ops::Range<usize>>);

impl Stretches {
    fn new(ranges: impl Iterator<Item = std::ops::Range<usize>>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        Self(ranges)
    }

    fn holds(&self, byte: usize) -> bool {
        self.0.get(self.0.partition_point(|range| range.end <= byte)).is_some_and(|range| range.contains(&byte))
    }
}
