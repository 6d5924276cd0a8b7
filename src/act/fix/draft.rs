//! A file's bytes as they are being edited. Whatever no edit touches stays exactly as it was.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::fact::Origin;
use crate::input::Document;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(crate) struct Draft {
    pub name: String,
    pub original: Vec<u8>,
    pub bytes: Vec<u8>,
    /// Ranges of `bytes`, and what takes their place at the next `commit`.
    splices: Vec<(Range<usize>, String)>,
}

/// A span of one line, found in the file's own bytes.
pub(super) struct Place {
    /// Without its line ending.
    pub line: Range<usize>,
    pub span: Range<usize>,
    pub before: String,
    pub text: String,
    pub after: String,
}

pub(super) struct Drafts<'p> {
    given: &'p [PathBuf],
    by_name: BTreeMap<String, Draft>,
}

impl<'p> Drafts<'p> {
    pub(super) fn new(given: &'p [PathBuf]) -> Self {
        Self { given, by_name: BTreeMap::new() }
    }

    /// Only files that the user named, or that lie in a folder that they named, are theirs to edit.
    pub(super) fn holds(&self, name: &str) -> bool {
        let is_within = |path: PathBuf| {
            self.given.iter().any(|root| std::path::absolute(root).is_ok_and(|root| path.starts_with(root)))
        };
        let leaves = name.contains("../")
            && self.given.iter().all(|root| {
                !Path::new(name).strip_prefix(root).is_ok_and(|rest| !rest.iter().any(|part| part == ".."))
            });
        Path::new(name).is_file() && !leaves && std::path::absolute(name).is_ok_and(is_within)
    }

    pub(super) fn open(&mut self, name: &str) -> Result<&mut Draft, String> {
        if !self.holds(name) {
            return Err(format!("{name} must change, and it is not a plain file among those given"));
        }
        Ok(match self.by_name.entry(name.to_owned()) {
            Entry::Occupied(draft) => draft.into_mut(),
            Entry::Vacant(slot) => {
                let bytes = fs::read(name).map_err(|error| format!("cannot read {name}: {error}"))?;
                slot.insert(Draft { name: name.to_owned(), original: bytes.clone(), bytes, splices: Vec::new() })
            }
        })
    }

    /// Makes the pending edits, and says whether they changed anything.
    pub(super) fn commit(&mut self) -> bool {
        self.by_name.values_mut().fold(false, |changed, draft| draft.commit() | changed)
    }

    pub(super) fn documents(&self) -> Vec<Document> {
        self.by_name.values().map(Draft::document).collect()
    }

    pub(super) fn into_changed(self) -> Vec<Draft> {
        self.by_name.into_values().filter(|draft| draft.bytes != draft.original).collect()
    }
}

impl Draft {
    pub(super) fn document(&self) -> Document {
        Document::new(&self.name, Some(Path::new(&self.name)), &String::from_utf8_lossy(&self.bytes))
    }

    /// Each line without its ending.
    pub(super) fn lines(&self) -> Vec<Range<usize>> {
        let mut start = if self.bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let lines = self.bytes[start..].split_inclusive(|byte| *byte == b'\n').map(|line| {
            let content = line.strip_suffix(b"\n").unwrap_or(line);
            let range = start..start + content.strip_suffix(b"\r").unwrap_or(content).len();
            start += line.len();
            range
        });
        lines.collect()
    }

    pub(super) fn text(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.bytes[range]).into_owned()
    }

    /// Origins count in cleaned text, so they hold in the file only where cleaning changed nothing before their end.
    pub(super) fn find(&self, origin: &Origin) -> Result<Place, String> {
        let span = origin.span.filter(|span| span.start.line == span.end.line);
        let span = span.ok_or_else(|| format!("the setting at {origin} runs over several lines"))?;
        let document = self.document();
        let clean = document.lines().nth(span.start.line - 1).and_then(|line| line.text.get(..span.end.column));
        let line = self.lines().into_iter().nth(span.start.line - 1);
        let is_plain = |(line, clean): &(Range<usize>, &str)| {
            self.bytes[line.clone()].starts_with(clean.as_bytes())
                && clean[span.start.column..].starts_with(&origin.text[origin.mark.clone()])
        };
        let (line, _) = line.zip(clean).filter(is_plain).ok_or_else(|| {
            format!("{origin} is not plain text as a shell reads it: it is compressed, in UTF-16, or has typographic characters")
        })?;
        let span = line.start + span.start.column..line.start + span.end.column;
        let (before, after) = (self.text(line.start..span.start), self.text(span.end..line.end));
        Ok(Place { text: self.text(span.clone()), before, after, line, span })
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: &str) {
        let splice = (range, text.to_owned());
        if !self.splices.contains(&splice) {
            self.splices.push(splice);
        }
    }

    /// Removes a word and the blanks that set it apart.
    pub(super) fn remove_word(&mut self, place: &Place) {
        let blanks = |text: &mut dyn Iterator<Item = char>| text.take_while(|c| matches!(c, ' ' | '\t')).count();
        let following = blanks(&mut place.after.chars());
        let is_last = following == 0 || place.after.trim().is_empty();
        let preceding = if is_last { blanks(&mut place.before.chars().rev()) } else { 0 };
        self.replace(place.span.start - preceding..place.span.end + following, "");
    }

    pub(super) fn remove_line(&mut self, line: &Range<usize>) {
        let next = memchr::memchr(b'\n', &self.bytes[line.end..]).map_or(self.bytes.len(), |at| line.end + at + 1);
        self.replace(line.start..next, "");
    }

    /// `at` is the start of a line, or the end of the file.
    pub(super) fn insert_line(&mut self, at: usize, text: &str) {
        let ending = if self.bytes.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let is_unended = at == self.bytes.len() && !self.bytes.ends_with(b"\n") && at > 0;
        self.replace(at..at, &if is_unended { format!("{ending}{text}") } else { format!("{text}{ending}") });
    }

    fn commit(&mut self) -> bool {
        let mut splices = std::mem::take(&mut self.splices);
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut edited, mut done, mut cuts) = (Vec::new(), 0, Vec::new());
        for (range, text) in splices {
            edited.extend(&self.bytes[done..range.start.max(done)]);
            // The blank before a removed last word may have been left by the word removed just before it.
            if text.is_empty() && range.start < done && edited.ends_with(b" ") {
                edited.pop();
            }
            cuts.extend((text.is_empty() && !self.bytes[..range.end].ends_with(b"\n")).then_some(edited.len()));
            edited.extend(text.as_bytes());
            done = done.max(range.end);
        }
        edited.extend(&self.bytes[done..]);
        let edited = without_emptied_lines(&edited, &cuts);
        let is_changed = edited != self.bytes;
        self.bytes = edited;
        is_changed
    }
}

/// A line that held only an option is left with nothing but its backslash.
fn without_emptied_lines(bytes: &[u8], cuts: &[usize]) -> Vec<u8> {
    let mut start = 0;
    let kept = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| {
        let range = start..start + line.len();
        start = range.end;
        line.trim_ascii() != b"\\" || !cuts.iter().any(|cut| range.contains(cut))
    });
    kept.flatten().copied().collect()
}
