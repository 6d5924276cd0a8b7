//! Names the nodes that a hardware fault points at.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::rank::Judged;
use crate::diagnose::finding::Cause;
use crate::fact::{Fact, Origin, claims};

/// Errors from more nodes than this point at the fabric, not at those nodes.
const FEW: usize = 3;

#[derive(Default)]
pub(super) struct Suspects {
    /// Nodes that reported errors, most often first.
    pub reporters: Vec<(String, u64)>,
    /// The other ends that they named, by host name where a listing gives it.
    pub peers: Vec<(String, u64)>,
    /// The peer that most complaints name, if it made none itself.
    pub silent_peer: Option<String>,
    pub evidence: Vec<Origin>,
}

impl Suspects {
    pub(super) fn among(roots: &[&Judged], facts: &[&Fact]) -> Self {
        let faults = roots.iter().filter(|root| root.cause == Some(Cause::NodeOrLink)).map(|root| root.observed);
        let hosts = faults.clone().flat_map(|fault| &fault.hosts);
        let reporters = totals(hosts.map(|(host, count)| (host.to_string(), *count)));
        let peers = faults.clone().flat_map(|fault| &fault.peers);
        let peers = totals(peers.map(|(peer, count)| (host_of(peer, facts).unwrap_or(peer).to_owned(), *count)));

        let complaints: u64 = peers.iter().map(|(_, count)| count).sum();
        let silent_peer = peers
            .first()
            .filter(|(peer, count)| count * 2 > complaints && reporters.iter().all(|(host, _)| host != peer))
            .map(|(peer, _)| peer.clone());
        Self { reporters, peers, silent_peer, evidence: faults.take(1).map(|fault| fault.origins[0].clone()).collect() }
    }

    /// The hosts to keep the next run off. None if the suspect is known only by its address.
    pub(super) fn to_exclude(&self) -> Vec<&str> {
        match &self.silent_peer {
            Some(peer) if is_address(peer) => Vec::new(),
            Some(peer) => vec![peer],
            None if self.reporters.len() <= FEW => self.reporters.iter().map(|(host, _)| host.as_str()).collect(),
            None => Vec::new(),
        }
    }

    pub(super) fn message(&self) -> Option<String> {
        let mut sentences = Vec::new();
        if !self.reporters.is_empty() {
            sentences.push(format!("Errors came from {}.", list(&self.reporters)));
        }
        if !self.peers.is_empty() {
            sentences.push(format!("They name {}.", list(&self.peers)));
        }
        match &self.silent_peer {
            Some(peer) => sentences.push(format!("Suspect {peer}, or the path to it: it reported nothing itself.")),
            None if self.reporters.len() > FEW => {
                sentences.push("No node stands out: suspect a switch or link.".into())
            }
            None => {}
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

fn totals(counts: impl Iterator<Item = (String, u64)>) -> Vec<(String, u64)> {
    let mut totals: BTreeMap<String, u64> = BTreeMap::new();
    counts.for_each(|(name, count)| *totals.entry(name).or_default() += count);
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, count)| Reverse(*count));
    totals
}

pub(super) fn list(counts: &[(String, u64)]) -> String {
    let named = counts.iter().take(FEW).map(|(name, count)| match count {
        1 => name.clone(),
        _ => format!("{name} ({count} times)"),
    });
    let rest = (counts.len() > FEW).then(|| format!("and {} more", counts.len() - FEW));
    named.chain(rest).collect::<Vec<_>>().join(", ")
}

fn is_address(peer: &str) -> bool {
    peer.starts_with("LID ") || peer.parse::<std::net::IpAddr>().is_ok()
}

fn host_of<'a>(peer: &str, facts: &[&'a Fact]) -> Option<&'a str> {
    let lid = peer.strip_prefix("LID ").and_then(|lid| lid.parse().ok());
    let address = |text: &str| Some(text.split('/').next()?.parse::<std::net::IpAddr>().ok()?.to_canonical());
    let is_peer = |text: &String| address(text).is_some_and(|own| address(peer) == Some(own));
    let ports = claims!(facts, Port).filter(|(port, _)| lid.is_some() && port.lid == lid).map(|(_, fact)| fact);
    let gids = claims!(facts, Gid).filter(|(gid, _)| is_peer(&gid.address)).map(|(_, fact)| fact);
    let interfaces = claims!(facts, Interface).filter(|(each, _)| each.addresses.iter().flatten().any(is_peer));
    ports.chain(gids).chain(interfaces.map(|(_, fact)| fact)).find_map(|fact| fact.host.as_deref())
}
