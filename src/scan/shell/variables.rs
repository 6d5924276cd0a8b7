//! Shell variables and word expansion. Every piece of a value remembers where it was written.

use std::cell::Cell;
use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::syntax::{Part, RawWord};
use crate::fact::Word;
use crate::input::{Document, Excerpt};

/// A value that doubles itself in a loop stops here, and counts as unresolved.
const VALUE_BYTES: usize = 64 << 10;
/// Past this many words, the rest of a command counts as unresolved.
const MOST_FIELDS: usize = 10_000;
/// Making a word is as much work as copying this many pieces.
const PIECES_PER_FIELD: usize = 12;

/// How sure a value is, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    Known,
    /// From `${NAME:-default}`, which the caller may override.
    Default,
    Unresolved,
}

#[derive(Clone, Debug)]
enum Piece<'a> {
    Text {
        text: &'a str,
        at: Excerpt<'a>,
        certainty: Certainty,
        splits: bool,
    },
    /// Between the elements of an array.
    Gap,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Text<'a>(Vec<Piece<'a>>);

impl<'a> Text<'a> {
    fn single(at: Excerpt<'a>, certainty: Certainty) -> Self {
        Self(vec![Piece::Text { text: at.text, at, certainty, splits: false }])
    }

    pub(crate) fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        Self(elements.into_iter().flat_map(|element| element.0.into_iter().chain([Piece::Gap])).collect())
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn certainty(&self) -> Certainty {
        let certainties = self.0.iter().map(|piece| match piece {
            Piece::Text { certainty, .. } => *certainty,
            Piece::Gap => Certainty::Known,
        });
        certainties.max().unwrap_or(Certainty::Known)
    }

    pub(crate) fn joined(&self) -> String {
        let texts = self.0.iter().map(|piece| match piece {
            Piece::Text { text, .. } => *text,
            Piece::Gap => " ",
        });
        texts.collect::<String>().trim().to_owned()
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|piece| if let Piece::Text { text, .. } = piece { text.len() + 1 } else { 1 }).sum()
    }

    /// Keeps the bytes in `range` of the joined text.
    fn slice(self, range: std::ops::Range<usize>) -> Self {
        let mut offset = 0;
        let cut = |piece| {
            let Piece::Text { text, at, certainty, splits } = piece else { return None };
            let within = |position: usize| position.saturating_sub(offset).min(text.len());
            let kept = text.get(within(range.start)..within(range.end));
            offset += text.len();
            Some(Piece::Text { text: kept?, at, certainty, splits })
        };
        Self(self.0.into_iter().filter_map(cut).collect())
    }

    /// Splits at blanks that came from unquoted variables, and between array elements.
    fn fields(self) -> Vec<Self> {
        let mut fields = vec![Self::default()];
        for piece in self.0 {
            match piece {
                Piece::Text { text, at, certainty, splits: true } if certainty != Certainty::Unresolved => {
                    for (index, text) in text.split([' ', '\t', '\n']).enumerate() {
                        fields.extend((index > 0).then(Self::default));
                        let at = if at.holds(text) { at.narrow(text) } else { at };
                        let piece = (!text.is_empty()).then_some(Piece::Text { text, at, certainty, splits: false });
                        fields.last_mut().into_iter().for_each(|field| field.0.extend(piece.clone()));
                    }
                }
                Piece::Text { .. } => fields.last_mut().into_iter().for_each(|field| field.0.push(piece.clone())),
                Piece::Gap => fields.push(Self::default()),
            }
        }
        fields.retain(|field| !field.joined().is_empty());
        fields
    }

    /// From its first piece to its last, where they stand on one line.
    fn site(&self) -> Option<Excerpt<'a>> {
        let mut sites = self.0.iter().filter_map(|piece| match piece {
            Piece::Text { at, .. } => Some(*at),
            Piece::Gap => None,
        });
        let first = sites.next()?;
        let last =
            sites.next_back().filter(|last| std::ptr::eq(last.document, first.document) && last.start >= first.start);
        Some(last.map(|last| first.through(last)).filter(|whole| !whole.text.contains('\n')).unwrap_or(first))
    }

    fn adjust(mut self, change: impl Fn(&mut Excerpt<'a>, &mut Certainty, &mut bool)) -> Self {
        for piece in &mut self.0 {
            if let Piece::Text { at, certainty, splits, .. } = piece {
                change(at, certainty, splits);
            }
        }
        self
    }
}

/// One word of a command, expanded.
#[derive(Clone, Debug)]
pub(crate) struct Field<'a> {
    pub value: Text<'a>,
    pub text: String,
    pub at: Excerpt<'a>,
}

impl<'a> Field<'a> {
    pub(crate) fn word(&self) -> Word {
        let unresolved = self.value.certainty() == Certainty::Unresolved;
        Word { text: self.text.clone(), origin: self.at.origin(), unresolved }
    }

    /// As an array element, which is cited where it stands in the array.
    pub(crate) fn into_text(self) -> Text<'a> {
        self.value.adjust(|site, _, _| *site = self.at)
    }

    /// For a word of the form `NAME=value`.
    pub(crate) fn assignment(&self) -> Option<(&str, Text<'a>)> {
        let (name, _) = self.text.split_once('=').filter(|(name, _)| is_name(name))?;
        Some((name, self.value.clone().slice(name.len() + 1..usize::MAX)))
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[derive(Clone, Debug)]
pub(crate) struct Variable<'a> {
    /// `None` once it is unset.
    pub value: Option<Text<'a>>,
    pub exported: bool,
    pub at: Excerpt<'a>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Variables<'a> {
    by_name: BTreeMap<String, Variable<'a>>,
    /// The pieces that were expanded since it was last taken.
    work: Cell<usize>,
}

impl<'a> Variables<'a> {
    pub(super) fn take_work(&self) -> usize {
        self.work.take()
    }

    pub(super) fn pieces(&self) -> usize {
        self.by_name.values().map(|variable| 1 + variable.value.as_ref().map_or(0, |value| value.0.len())).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Variable<'a>)> {
        self.by_name.iter()
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Text<'a>> {
        self.by_name.get(name)?.value.as_ref()
    }

    pub(crate) fn set(&mut self, name: &str, value: Text<'a>, at: Excerpt<'a>) {
        let value = if value.bytes() > VALUE_BYTES { Text::single(at, Certainty::Unresolved) } else { value };
        let exported = self.by_name.get(name).is_some_and(|old| old.exported && old.value.is_some());
        self.by_name.insert(name.to_owned(), Variable { value: Some(value), exported, at });
    }

    pub(crate) fn set_unresolved(&mut self, name: &str, at: Excerpt<'a>) {
        self.set(name, Text::single(at, Certainty::Unresolved), at);
    }

    pub(crate) fn export(&mut self, name: &str) {
        self.by_name.get_mut(name).into_iter().for_each(|variable| variable.exported = true);
    }

    pub(crate) fn unset(&mut self, name: &str, at: Excerpt<'a>) {
        self.by_name.insert(name.to_owned(), Variable { value: None, exported: true, at });
    }

    /// Forgets what a document set, as if it had never been read.
    pub(crate) fn forget(&mut self, document: &Document) {
        self.by_name.retain(|_, variable| !std::ptr::eq(variable.at.document, document));
    }

    /// The word as one value, as on the right of an assignment.
    pub(crate) fn expand(&self, word: &RawWord<'a>) -> Text<'a> {
        self.expand_parts(&word.parts)
    }

    pub(crate) fn fields(&self, words: &[RawWord<'a>]) -> Vec<Field<'a>> {
        let mut all = Vec::new();
        for word in words {
            if all.len() > MOST_FIELDS || self.work.get() > MOST_FIELDS * 100 {
                let value = Text::single(word.at, Certainty::Unresolved);
                all.push(Field { text: value.joined(), value, at: word.at });
                break;
            }
            let fields = self.expand(word).fields();
            self.work.update(|work| work + PIECES_PER_FIELD * fields.len());
            let is_whole = fields.len() == 1;
            for value in fields {
                let text = value.joined();
                // An option is cited where it was written, anything else where it is used.
                let is_option_from_variable = text.starts_with('-') && word.at.text.trim_matches('"').starts_with('$');
                let at = value.site().filter(|_| !is_whole || is_option_from_variable).unwrap_or(word.at);
                all.push(Field { value, text, at });
            }
        }
        all
    }

    fn expand_parts(&self, parts: &[Part<'a>]) -> Text<'a> {
        let mut text = Text::default();
        let mut bytes = 0;
        for part in parts {
            let more = match part {
                Part::Literal(at) => Text::single(*at, Certainty::Known),
                Part::Opaque(at) => Text::single(*at, Certainty::Unresolved),
                Part::Variable { name, operator, operand, quoted, at } => {
                    let value = self.parameter(name, operator, operand);
                    let value = value.unwrap_or_else(|| Text::single(*at, Certainty::Unresolved));
                    let joined = value.joined();
                    let is_token = !joined.contains(char::is_whitespace) && !joined.starts_with('-');
                    value.adjust(|site, _, splits| {
                        *splits = !quoted;
                        *site = if is_token { *at } else { *site };
                    })
                }
            };
            bytes += more.bytes();
            self.work.update(|work| work + more.0.len() + more.bytes() / 64);
            text.append(more);
            if bytes > 2 * VALUE_BYTES {
                return text.site().map(|at| Text::single(at, Certainty::Unresolved)).unwrap_or_default();
            }
        }
        text
    }

    fn parameter(&self, name: &str, operator: &str, operand: &[Part<'a>]) -> Option<Text<'a>> {
        let operand = || self.expand_parts(operand);
        let Some(variable) = self.by_name.get(name) else {
            let by_default = || operand().adjust(|_, certainty, _| *certainty = Certainty::Default.max(*certainty));
            return matches!(operator, ":-" | "-" | ":=" | "=").then(by_default);
        };
        let value = variable.value.clone().unwrap_or_default();
        let joined = value.joined();
        match operator {
            ":-" | "-" | ":=" | "=" if joined.is_empty() => Some(operand()),
            ":+" | "+" => Some(if joined.is_empty() { Text::default() } else { operand() }),
            "#" | "##" | "%" | "%%" if value.certainty() == Certainty::Unresolved => None,
            "#" | "##" | "%" | "%%" => Some(value.slice(trimmed(&joined, operator, &operand().joined()))),
            _ => Some(value),
        }
    }
}

/// What `${value#pattern}` and its three kin keep.
fn trimmed(value: &str, operator: &str, pattern: &str) -> std::ops::Range<usize> {
    let pattern = WildMatch::new(pattern);
    let mut cuts: Vec<usize> = (0..=value.len().min(1024)).filter(|&cut| value.is_char_boundary(cut)).collect();
    if matches!(operator, "##" | "%") {
        cuts.reverse();
    }
    if operator.starts_with('#') {
        cuts.into_iter().find(|&cut| pattern.matches(&value[..cut])).unwrap_or(0)..value.len()
    } else {
        0..cuts.into_iter().find(|&cut| pattern.matches(&value[cut..])).unwrap_or(value.len())
    }
}
