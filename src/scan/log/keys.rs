//! Finds the stretches of raw text that may hold a known message.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;
use aho_corasick::{AhoCorasick, AhoCorasickKind, Anchored};

use super::{line_end, line_start};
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

/// Text is searched in pieces, each as several lanes side by side.
const LANES: usize = 8;
const LANE_BYTES: usize = 512;
const PIECE_BYTES: usize = LANES * LANE_BYTES;
/// Lanes and pieces overlap by this much, which no key exceeds.
const KEY_BYTES: usize = 20;
/// About as much text as the exact search reads while the sieve is being built.
const SIEVE_AFTER_BYTES: usize = 4 << 20;

/// In order, and without overlap.
pub(super) fn hits(block: &[u8]) -> Vec<Hit> {
    static EXACT: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(keys()).expect(FITS));
    static BYTES_READ: AtomicUsize = AtomicUsize::new(0);
    let sieve = BYTES_READ.fetch_add(block.len(), Ordering::Relaxed) > SIEVE_AFTER_BYTES;

    let mut hits: Vec<Hit> = Vec::new();
    for from in (0..block.len()).step_by(PIECE_BYTES) {
        let piece = &block[from..block.len().min(from + PIECE_BYTES + KEY_BYTES)];
        if sieve && piece.try_into().is_ok_and(|whole| !holds_key(whole)) {
            continue;
        }
        for found in EXACT.find_overlapping_iter(piece) {
            let entry = KEYS[found.pattern()].1;
            let start = line_start(block, (from + found.start()).saturating_sub(BEFORE_BYTES));
            let end = line_end(block, from + found.end() + AFTER_BYTES);
            match hits.last_mut().filter(|last| start <= last.bytes.end) {
                Some(last) => {
                    last.bytes.end = last.bytes.end.max(end);
                    last.entries.insert(entry);
                }
                None => hits.push(Hit { bytes: start..end, entries: BTreeSet::from([entry]) }),
            }
        }
    }
    hits
}

/// Each step of an automaton waits for a memory load. Independent lanes wait together, which is several times faster.
fn holds_key(piece: &[u8; PIECE_BYTES + KEY_BYTES]) -> bool {
    static SIEVE: LazyLock<DFA> = LazyLock::new(|| DFA::builder().prefilter(false).build(keys()).expect(FITS));
    let sieve = &*SIEVE;
    let mut states = [sieve.start_state(Anchored::No).expect("unanchored is the default"); LANES];
    let mut found = false;
    for step in 0..LANE_BYTES + KEY_BYTES {
        for (lane, state) in states.iter_mut().enumerate() {
            *state = sieve.next_state(Anchored::No, *state, piece[lane * LANE_BYTES + step]);
            found |= sieve.is_match(*state);
        }
    }
    found
}

const FITS: &str = "the catalogue is far below the automaton's limits";

fn keys() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|(key, _)| *key)
}

#[test]
fn the_sieve_finds_keys_across_lanes() {
    let longest = keys().max_by_key(|key| key.len()).unwrap();
    assert!(longest.len() <= KEY_BYTES);
    assert!(!holds_key(&[b'.'; _]));
    for at in (LANE_BYTES - KEY_BYTES..=LANE_BYTES).chain([PIECE_BYTES - 1]) {
        let mut piece = [b'.'; _];
        piece[at..at + longest.len()].copy_from_slice(longest.as_bytes());
        assert!(holds_key(&piece), "at {at}");
    }
}
