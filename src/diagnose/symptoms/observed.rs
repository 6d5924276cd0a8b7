//! Each message that the logs show, over all files.

use std::collections::BTreeMap;

use crate::fact::{Fact, Origin, claims};
use crate::knowledge::symptoms::{Entry, Symptom};

pub(super) struct Observed<'a> {
    pub symptom: &'static Symptom,
    pub count: u64,
    /// The first occurrence in each file.
    pub origins: Vec<&'a Origin>,
    pub values: BTreeMap<&'a str, &'a str>,
    pub hosts: BTreeMap<&'a str, u64>,
    pub peers: BTreeMap<&'a str, u64>,
}

/// What conditions and advice may ask of a message, or of a fault in a listing.
pub(super) struct Particulars<'a> {
    pub values: &'a BTreeMap<&'a str, &'a str>,
    pub host: Option<&'a str>,
    pub peer: Option<&'a str>,
}

impl Observed<'_> {
    pub(super) fn particulars(&self) -> Particulars<'_> {
        Particulars {
            values: &self.values,
            host: self.hosts.keys().next().copied(),
            peer: self.peers.keys().next().copied(),
        }
    }

    /// Whether it comes first in a file that holds both. Order across files is unknown.
    pub(super) fn precedes(&self, other: &Self) -> bool {
        let theirs: BTreeMap<_, _> = other.origins.iter().map(|origin| (&origin.path, origin.span)).collect();
        self.origins.iter().any(|origin| theirs.get(&origin.path).is_some_and(|span| origin.span < *span))
    }
}

/// In order of first appearance.
pub(super) fn gather<'a>(facts: &[&'a Fact]) -> Vec<Observed<'a>> {
    let mut all: Vec<Observed> = Vec::new();
    for (sighting, fact) in claims!(facts, Symptom) {
        let Some(symptom) = Entry::named(&sighting.id).map(Entry::symptom) else { continue };
        let at = all.iter().position(|each| each.symptom.id == symptom.id).unwrap_or_else(|| {
            let (values, hosts, peers) = Default::default();
            all.push(Observed { symptom, count: 0, origins: Vec::new(), values, hosts, peers });
            all.len() - 1
        });
        let observed = &mut all[at];
        observed.count += sighting.count;
        observed.origins.push(&fact.origin);
        for (name, value) in &sighting.values {
            observed.values.entry(name).or_insert(value);
        }
        for (totals, counts) in [(&mut observed.hosts, &sighting.hosts), (&mut observed.peers, &sighting.peers)] {
            counts.iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
        }
    }
    all
}
