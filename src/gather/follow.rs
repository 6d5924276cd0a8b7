//! Follows executables to their libraries, and launchers and compiler wrappers to their MPI.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Evidence;
use super::binary::Inspector;
use crate::fact::{Claim, Fact, Role, Value, claims};

pub(super) fn programs(evidence: &mut Evidence, binaries: &[PathBuf]) {
    let is_on_their_host = evidence.inputs.host.is_some();
    if binaries.is_empty() && !is_on_their_host {
        return;
    }
    let facts: Vec<&Fact> = evidence.facts.iter().collect();
    let settings: Vec<_> = claims!(facts, Setting).map(|(setting, _)| setting.clone()).collect();
    let wrappers = claims!(facts, Mention).filter(|(mention, _)| mention.role == Role::Wrapper);
    let wrappers: BTreeSet<String> = wrappers.map(|(mention, _)| mention.text.clone()).collect();
    let loads_modules = claims!(facts, Unread).next().is_some();
    let environment = |name: &str| {
        let inherited = std::env::var(name).ok();
        let set = settings.iter().filter(|setting| setting.name == name).max_by_key(|setting| setting.level);
        match set.map(|setting| &setting.value) {
            Some(Value::Text(text) | Value::Unresolved(text)) => Some(expanded(text, name, inherited.as_deref())),
            Some(Value::Unset) => None,
            Some(Value::PassedOn) | None => inherited,
        }
    };
    let mut inspector = Inspector::new(&environment);
    for path in binaries {
        evidence.add(path.display().to_string(), inspector.inspect(path).map_err(|error| error.to_string()));
    }
    // A module that the job loads may put another MPI first on PATH, so then only full paths are followed.
    let is_findable = |command: &str| command.starts_with('/') || (is_on_their_host && !loads_modules);
    let mut launchers = Vec::new();
    for fact in &mut evidence.facts {
        if let Claim::Launch(launch) = &mut fact.claim
            && is_findable(&launch.launcher.text)
        {
            launch.belongs_to = inspector.identify_launcher(&launch.launcher.text);
            launchers.push(launch.launcher.text.clone());
        }
    }
    if binaries.is_empty() {
        let by_default = evidence.inputs.read.is_empty().then(|| "mpiexec".to_owned());
        let mut commands =
            wrappers.into_iter().chain(launchers).chain(by_default).filter(|command| is_findable(command));
        let found =
            commands.find_map(|command| Some(inspector.follow_command(&command)).filter(|facts| !facts.is_empty()));
        evidence.facts.extend(found.into_iter().flatten());
    }
}

/// A search path as the job extends it: `/opt/lib:$LD_LIBRARY_PATH`.
fn expanded(text: &str, name: &str, inherited: Option<&str>) -> String {
    let is_itself = |folder: &str| folder.trim_matches(['$', '{', '}']).split([':', '-']).next() == Some(name);
    let folders = text.split(':').filter_map(|folder| match folder {
        _ if !folder.contains('$') => Some(folder),
        _ => inherited.filter(|_| is_itself(folder)),
    });
    folders.collect::<Vec<_>>().join(":")
}
