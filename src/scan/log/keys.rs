//! Finds the stretches of raw text that may hold a known message.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{BLOCK_BYTES, line_end, line_start};
use crate::knowledge::symptoms::Entry;

/// How far a message may start before its key, and how far its particulars may follow it.
const BEFORE_BYTES: usize = 500;
pub(super) const AFTER_BYTES: usize = 2000;

pub(super) struct Hit {
    pub bytes: Range<usize>,
    pub entries: BTreeSet<Entry>,
}

static KEYS: LazyLock<Vec<(&str, Entry)>> =
    LazyLock::new(|| Entry::all().flat_map(|entry| entry.keys().map(move |key| (key, entry))).collect());

/// In order, and without overlap.
pub(super) fn hits(block: &[u8]) -> Vec<Hit> {
    // A DFA searches faster, but takes longer to build than a short log takes to read.
    static SHORT: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(AhoCorasickKind::ContiguousNFA));
    static LONG: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(AhoCorasickKind::DFA));
    let searcher = if block.len() < BLOCK_BYTES { &SHORT } else { &LONG };

    let mut hits: Vec<Hit> = Vec::new();
    for found in searcher.find_overlapping_iter(block) {
        let entry = KEYS[found.pattern()].1;
        let start = line_start(block, found.start().saturating_sub(BEFORE_BYTES));
        let end = line_end(block, found.end() + AFTER_BYTES);
        match hits.last_mut().filter(|last| start <= last.bytes.end) {
            Some(last) => {
                last.bytes.end = end;
                last.entries.insert(entry);
            }
            None => hits.push(Hit { bytes: start..end, entries: BTreeSet::from([entry]) }),
        }
    }
    hits
}

fn searcher(kind: AhoCorasickKind) -> AhoCorasick {
    let keys = KEYS.iter().map(|(key, _)| key);
    AhoCorasick::builder().kind(Some(kind)).build(keys).expect("the catalogue is far below the automaton's limits")
}
