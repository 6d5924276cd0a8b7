//! Makes the bundle for a support ticket: masked evidence for the doctor, and masked copies for people.

mod copies;
mod identity;
mod write;

use std::io;
use std::path::PathBuf;

pub(crate) use copies::Copy;
pub(crate) use write::write;

use crate::diagnose::{Question, diagnose};
use crate::fact::{Claim, Fact};
use crate::gather::Evidence;
use crate::gather::bundle::Bundle;
use crate::mask::{Kind, Mask, Study, strings_of};

pub(crate) struct Request<'a> {
    pub paths: &'a [PathBuf],
    /// This machine's devices and environment, for the people who read the bundle.
    pub host: Option<&'a Evidence>,
    pub forbidden: &'a [String],
}

pub(crate) struct Collection {
    pub bundle: Bundle,
    pub copies: Vec<Copy>,
    /// Aliases with the names that they stand for. These stay with the user.
    pub hosts: Vec<(String, String)>,
    /// Masking took a word that the diagnosis turns on.
    pub diagnosis_differs: bool,
}

pub(crate) fn collect(evidence: &Evidence, request: &Request) -> io::Result<Collection> {
    let mut copies = copies::of(evidence, request.paths);
    copies.extend(request.host.map(copies::of_host));
    let mask = study(evidence, &copies, request)?;
    let masked = mask.evidence(evidence)?;
    for copy in &mut copies {
        copy.text = mask.text(&copy.text);
        copy.masked_name = mask.text(&copy.name);
    }
    Ok(Collection {
        diagnosis_differs: outline(evidence) != outline(&masked),
        hosts: mask.hosts().into_iter().map(|(alias, host)| (alias, host.to_owned())).collect(),
        bundle: Bundle::new(masked),
        copies,
    })
}

fn study(evidence: &Evidence, copies: &[Copy], request: &Request) -> io::Result<Mask> {
    let mut study = Study::default();
    identity::tell(&mut study);
    request.forbidden.iter().for_each(|text| study.forbid(text));
    for evidence in request.host.into_iter().chain([evidence]) {
        // Where the evidence has no host's name, it has a phrase such as `LID 12`.
        let hosts = evidence.facts.iter().flat_map(hosts_in).chain(&evidence.inputs.host);
        hosts.filter(|host| !host.contains(' ')).for_each(|host| study.add(Kind::Host, host));
        strings_of(evidence)?.iter().for_each(|text| study.read(text));
    }
    copies.iter().for_each(|copy| study.read(copy.whole.as_ref().unwrap_or(&copy.text)));
    Ok(study.into_mask())
}

fn hosts_in(fact: &Fact) -> impl Iterator<Item = &String> {
    let sighting = if let Claim::Symptom(sighting) = &fact.claim { Some(sighting) } else { None };
    let is_name = |peer: &&String| peer.parse::<std::net::IpAddr>().is_err();
    fact.host
        .iter()
        .chain(sighting.into_iter().flat_map(move |it| it.hosts.keys().chain(it.peers.keys().filter(is_name))))
}

/// A diagnosis without its wording, which holds names.
fn outline(evidence: &Evidence) -> impl PartialEq + use<> {
    let subjects = diagnose(evidence, &Question::default()).subjects.into_iter();
    let outline = subjects.map(|subject| {
        let rules: Vec<_> = subject.findings.into_iter().map(|finding| finding.rule).collect();
        (subject.mpi.map(|mpi| mpi.title), subject.pinned_to_ib, subject.verdicts, subject.cause, rules)
    });
    outline.collect::<Vec<_>>()
}
