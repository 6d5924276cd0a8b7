//! Finds any of a thousand keys in text that holds few of them.
//!
//! An automaton of that size takes longer to build than most logs take to read, and then waits for memory at each byte.
//! This looks up four bytes at every second place in a small table. Each key enters two neighbouring groups of four,
//! so one of them is looked up wherever the key stands. A key that is too short for that enters a group with each
//! byte that may stand beside it.

const GRAM: usize = 4;
const STRIDE: usize = 2;
const SHORTEST_KEY: usize = GRAM + STRIDE - 1;
const HASH_BITS: u32 = 18;
/// The probes are indexed by all but this many bits of their hash.
const UNINDEXED_BITS: u32 = 4;
/// Places are tried this many bytes at a time, with one branch for them all.
const STRETCH: usize = 64;
const EVERY_PLACE: u32 = u32::MAX;

pub(super) struct Sieve<T> {
    has_probe: Box<[bool; 1 << HASH_BITS]>,
    /// Where in `probes` each range of hashes starts.
    first_probe: Vec<u16>,
    /// Sorted by hash.
    probes: Vec<Probe<T>>,
}

struct Probe<T> {
    hash: usize,
    key: &'static [u8],
    /// Where the hashed bytes start, from the start of the key.
    offset: isize,
    value: T,
}

impl<T: Copy> Sieve<T> {
    /// Each key is sought by the part of it that is rarest in `sample`. Only the speed depends on that.
    pub(super) fn new(keys: Vec<(&'static str, T)>, sample: &[u8]) -> Self {
        let mut sampled = vec![0u16; if sample.is_empty() { 0 } else { 1 << HASH_BITS }];
        for gram in sample.windows(GRAM) {
            sampled[hash(gram)] = sampled[hash(gram)].saturating_add(1);
        }
        // What many keys share, such as `ing `, is common in other text too.
        let mut shared = vec![0u8; 1 << (HASH_BITS - UNINDEXED_BITS)];
        for gram in keys.iter().flat_map(|(key, _)| key.as_bytes().windows(GRAM)) {
            let times = &mut shared[hash(gram) >> UNINDEXED_BITS];
            *times = times.saturating_add(1);
        }
        let cost = |window: &[u8]| {
            let hashes = window.windows(GRAM).map(hash);
            let seen: u32 = hashes.clone().filter_map(|hash| sampled.get(hash)).map(|&times| u32::from(times)).sum();
            let times: u32 = hashes.map(|hash| u32::from(shared[hash >> UNINDEXED_BITS])).sum();
            (seen, times + 4 * window.iter().map(|&byte| commonness(byte)).sum::<u32>())
        };
        let mut probes = Vec::new();
        for (key, value) in keys.iter().map(|&(key, value)| (key.as_bytes(), value)) {
            let rarest = key.windows(SHORTEST_KEY).enumerate().min_by_key(|(_, window)| cost(window));
            let mut add = |gram: &[u8], offset| probes.push(Probe { hash: hash(gram), key, offset, value });
            match (rarest, key) {
                (Some((start, _)), _) => {
                    for offset in start..start + STRIDE {
                        add(&key[offset..], offset.cast_signed());
                    }
                }
                (None, &[_, second, third, fourth]) => {
                    add(key, 0);
                    for after in text_bytes() {
                        add(&[second, third, fourth, after], 1);
                    }
                }
                (None, &[first, second, third]) => {
                    for after in text_bytes() {
                        add(&[first, second, third, after], 0);
                    }
                    for before in u8::MIN..=u8::MAX {
                        add(&[before, first, second, third], -1);
                    }
                }
                (None, _) => panic!("knowledge: {:?} is too short to search logs for", String::from_utf8_lossy(key)),
            }
        }
        probes.sort_unstable_by_key(|probe| probe.hash);
        let mut has_probe = vec![false; 1 << HASH_BITS];
        let mut first_probe = vec![0; 1 << (HASH_BITS - UNINDEXED_BITS)];
        for (index, probe) in probes.iter().enumerate().rev() {
            has_probe[probe.hash] = true;
            first_probe[probe.hash >> UNINDEXED_BITS] = u16::try_from(index).expect("the catalogue has far fewer keys");
        }
        Self { has_probe: has_probe.try_into().expect("it was made this long"), first_probe, probes }
    }

    /// Calls `found` with the start, end and value of each key in `text`, in order to within a key's length.
    pub(super) fn find(&self, text: &[u8], mut found: impl FnMut(usize, usize, T)) {
        for from in (0..text.len()).step_by(STRETCH) {
            let mut places = text[from..].first_chunk().map_or(EVERY_PLACE, |stretch| self.places_in(stretch));
            while places != 0 {
                let at = from + STRIDE * places.trailing_zeros() as usize;
                places &= places - 1;
                let hash = hash(text.get(at..).unwrap_or_default());
                if !self.has_probe[hash] {
                    continue;
                }
                let first = usize::from(self.first_probe[hash >> UNINDEXED_BITS]);
                for probe in self.probes[first..].iter().take_while(|probe| probe.hash <= hash) {
                    // One byte settles nearly all, and spares a call.
                    if probe.hash == hash
                        && let Some(start) = at.checked_add_signed(-probe.offset)
                        && let Some(here) = text.get(start..start + probe.key.len())
                        && here.first() == probe.key.first()
                        && here.last() == probe.key.last()
                        && here == probe.key
                    {
                        found(start, start + probe.key.len(), probe.value);
                    }
                }
            }
        }
    }

    /// A bit for each place that has a probe.
    #[inline]
    fn places_in(&self, stretch: &[u8; STRETCH + GRAM - STRIDE]) -> u32 {
        let has_probe = |step: usize| self.has_probe[hash(&stretch[step * STRIDE..])];
        (0..STRETCH / STRIDE).rev().fold(0, |places, step| 2 * places + u32::from(has_probe(step)))
    }
}

#[inline]
fn hash(bytes: &[u8]) -> usize {
    let gram = bytes.first_chunk().map_or(0, |gram| u32::from_le_bytes(*gram));
    (gram.wrapping_mul(0x9e37_79b1) >> (u32::BITS - HASH_BITS)) as usize
}

fn text_bytes() -> impl Iterator<Item = u8> {
    (b' '..=b'~').chain(*b"\t\n\r")
}

/// Roughly how often a byte occurs in a model's routine output. Only the speed depends on it.
fn commonness(byte: u8) -> u32 {
    match byte {
        b' ' | b'0'..=b'9' | b'-' | b'*' | b'=' => 5,
        b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 4,
        b'l' | b'd' | b'm' | b'c' | b'p' | b'u' | b':' | b'.' => 3,
        b'a'..=b'z' | b'_' => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::knowledge::symptoms::Entry;

    #[test]
    fn finds_every_key_once_at_every_alignment() {
        let keys: Vec<&str> = Entry::all().flat_map(Entry::keys).map(|(key, _)| key).collect();
        let sieve = Sieve::new(keys.iter().copied().zip(0..).collect(), keys[..keys.len() / 2].concat().as_bytes());
        for (index, key) in keys.iter().enumerate() {
            for (before, after) in (0..=STRETCH).flat_map(|before| [(before, 0), (before, 2 * STRETCH)]) {
                let text = ["\0".repeat(before).as_str(), key, &"\0".repeat(after)].concat();
                let mut places = Vec::new();
                sieve.find(text.as_bytes(), |start, end, value| places.extend((value == index).then_some(start..end)));
                assert_eq!(places, Vec::from_iter(Some(before..before + key.len())), "{key}");
            }
        }
    }

    #[test]
    fn finds_short_keys_at_every_alignment() {
        let sieve = Sieve::new(vec![("FI_", ()), ("UCX_", ())], &[]);
        for (key, before) in ["FI_", "UCX_"].into_iter().flat_map(|key| (0..=STRETCH).map(move |before| (key, before)))
        {
            let text = format!("{}{key}TLS{}", " ".repeat(before), " ".repeat(STRETCH));
            let mut places = Vec::new();
            sieve.find(text.as_bytes(), |start, end, ()| places.push((start, end)));
            assert_eq!(places, [(before, before + key.len())]);
        }
    }
}
