//! What else a job loses with InfiniBand, whichever route its MPI takes.

use super::case::Case;
use super::finding::{RemedyKind, Severity};
use super::findings;
use super::remedy::Remedy;
use super::subject::Subject;
use super::verdict::{Pinned, Verdict};
use crate::fabric::Fabric;
use crate::fact::{Value, claims};
use crate::knowledge::reliances::{self, Breaks, On, Reliance};
use crate::stack::obstacle::Obstacle;
use crate::stack::settings::Side;

pub(super) fn add_to(subject: &mut Subject, case: &Case) {
    if case.is_about_something_else() {
        return;
    }
    for (entry, obstacle) in settings(case).into_iter().chain(options(case)).chain(lines(case)) {
        let lost_on = case.targets.fabrics.iter().find(|fabric| !entry.needs.contains(fabric));
        let severity = match entry.breaks {
            Some(_) => Severity::Error,
            None if entry.is_note => Severity::Note,
            None => Severity::Warning,
        };
        let mut finding = findings::finding(&obstacle, severity);
        let change = obstacle.definition().change.clone().unwrap_or_default();
        match entry.breaks {
            Some(breaks) => stop(subject, entry, breaks, lost_on.map(|fabric| (*fabric, change))),
            None => finding.message = format!("{} {change}", finding.message),
        }
        if lost_on.is_some() && !subject.findings.iter().any(|earlier| earlier.repeats(&finding)) {
            subject.findings.push(finding);
        }
    }
    subject.findings.sort_by_key(|finding| finding.severity);
}

/// `remedy` is for a target on which it fails.
fn stop(subject: &mut Subject, entry: &Reliance, breaks: Breaks, remedy: Option<(Fabric, String)>) {
    let (least, pinned, kind, answer) = match breaks {
        Breaks::Launch => (Verdict::Relaunch, Pinned::Launch, RemedyKind::Relaunch, "a setting outside its MPI"),
        Breaks::Build => (Verdict::Rebuild, Pinned::Build, RemedyKind::RebuildModel, "its own build, not its MPI's"),
    };
    for (_, verdict) in subject.verdicts.iter_mut().filter(|(fabric, _)| !entry.needs.contains(fabric)) {
        *verdict = least.max(*verdict);
    }
    if subject.pinned_to_ib < pinned {
        subject.pinned_to_ib = pinned;
        if subject.cause.is_none() {
            subject.answer = format!("pinned to InfiniBand by {answer}.");
        }
    }
    subject.remedies.extend(remedy.map(|(fabric, change)| Remedy::new(fabric, kind, change)));
}

fn settings(case: &Case) -> Vec<(&'static Reliance, Obstacle)> {
    let resolver = case.stack.resolver(&case.stack.settings);
    let mut found = Vec::new();
    for given in case.stack.settings.iter().filter(|given| resolver.get(&given.name, Side::FirstNode) == Some(given)) {
        let (Value::Text(value) | Value::Unresolved(value)) = &given.value else { continue };
        let text = format!("{}={value}", given.name);
        found.extend(matching(On::Setting, &text).map(|(entry, obstacle)| (entry, obstacle.blaming([given]))));
    }
    found
}

/// An option that a build tool adds by itself is not the user's to change, and one that the release lacks does nothing.
fn options(case: &Case) -> Vec<(&'static Reliance, Obstacle)> {
    let outdated = &case.stack.mpi.options.outdated;
    let mut found = Vec::new();
    for (line, _) in claims!(case.facts, Configured) {
        let written = line
            .arguments
            .iter()
            .filter(|word| word.origin.text.contains(word.text.split('=').next().unwrap_or_default()));
        for word in written.filter(|word| outdated.iter().all(|obstacle| !obstacle.evidence.contains(&word.origin))) {
            let text = format!("{} {}", line.software, word.text);
            found.extend(matching(On::Option, &text).map(|(entry, obstacle)| (entry, obstacle.citing([&word.origin]))));
        }
    }
    found
}

fn lines(case: &Case) -> Vec<(&'static Reliance, Obstacle)> {
    let found = claims!(case.facts, Reliance).filter_map(|(seen, fact)| {
        let entry = reliances::on(On::Line).find(|entry| entry.rule == seen.rule)?;
        let obstacle = Obstacle::new(&entry.rule).with("name", &seen.name);
        Some((entry, obstacle.citing([&fact.origin])))
    });
    found.collect()
}

fn matching(kind: On, text: &str) -> impl Iterator<Item = (&'static Reliance, Obstacle)> {
    reliances::on(kind)
        .filter_map(move |entry| Some((entry, Obstacle::new(&entry.rule).with("name", entry.find(text)?))))
}
