//! `knowledge/launchers.toml`: how launch lines are written.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{Patterns, embedded};
use crate::fact::Scheduler;
use crate::input::file_name;
use crate::version::{Releases, Version};

/// What `--export` stands for, in srun and in sbatch.
pub(crate) const EXPORT_VARIABLE: &str = "SLURM_EXPORT_ENV";
/// What `srun --mpi` stands for.
pub(crate) const INTERFACE_VARIABLE: &str = "SLURM_MPI_TYPE";

#[derive(Deserialize)]
pub(crate) struct Launchers {
    launchers: Patterns,
    part_of_mpi: Patterns,
    launcher_variables: Patterns,
    direct: BTreeMap<String, Scheduler>,
    scheduler_variables: Patterns,
    wrappers: Patterns,
    containers: Patterns,
    prefixes: Patterns,
    plain_commands: Patterns,
    queries: Patterns,
    with_value: Patterns,
    without_value: Patterns,
    distinctive_options: Vec<String>,
    fabric_switches: Patterns,
    option: Vec<LauncherOption>,
    mismatch: Vec<Mismatch>,
}

/// Values of `srun --mpi=` with which an MPI cannot start.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mismatch {
    families: Vec<String>,
    releases: Option<Releases>,
    interfaces: Patterns,
    /// Libraries through which it may speak them after all.
    #[serde(default)]
    pub unless_loading: Patterns,
}

/// An option that gives a setting.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LauncherOption {
    /// The first is the one that remedies use.
    pub names: Vec<String>,
    pub form: Form,
    /// The variable that it stands for, or the prefix of those.
    pub sets: Option<String>,
    pub value: Option<String>,
    /// The one MPI whose launcher has it.
    pub family: Option<String>,
    /// The family of MPIs whose launchers take it. Others refuse it.
    pub abi: Option<String>,
    #[serde(default)]
    not_for: Patterns,
    #[serde(default)]
    pub splits_at_commas: bool,
    /// Wins over other options for the same variable, wherever it stands.
    #[serde(default)]
    pub beats_others: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Form {
    /// `--mca NAME VALUE`
    Parameter,
    /// `-genv NAME VALUE` or `-genv NAME=VALUE`
    Variable,
    /// `-x NAME=VALUE` or `-x NAME`
    Export,
    /// `-iface VALUE`
    Value,
    /// `-IB`
    Switch,
}

pub(crate) fn all() -> &'static Launchers {
    static LAUNCHERS: LazyLock<Launchers> = LazyLock::new(|| embedded!("launchers.toml"));
    &LAUNCHERS
}

impl Launchers {
    pub(crate) fn is_launcher(&self, command: &str) -> bool {
        let name = file_name(command);
        self.launchers.matches(name) || (name.starts_with('$') && self.launcher_variables.matches(&name.to_uppercase()))
    }

    /// What the name of each launcher starts with.
    pub(crate) fn launcher_stems(&self) -> impl Iterator<Item = String> {
        self.launchers.stems()
    }

    /// Options that give a setting or name a file of them, and that hardly any other command has.
    pub(crate) fn distinctive_options(&self) -> impl Iterator<Item = &str> {
        self.distinctive_options.iter().map(String::as_str)
    }

    /// `switch` is one word, or an option and its value with a blank between them.
    pub(crate) fn is_fabric_switch(&self, switch: &str) -> bool {
        self.fabric_switches.matches(switch)
    }

    /// What each of those switches starts with.
    pub(crate) fn fabric_switch_stems(&self) -> impl Iterator<Item = String> {
        self.fabric_switches.stems()
    }

    pub(crate) fn is_part_of_mpi(&self, launcher: &str) -> bool {
        self.part_of_mpi.matches(file_name(launcher))
    }

    /// The scheduler whose own launcher this is.
    pub(crate) fn scheduler(&self, launcher: &str) -> Option<Scheduler> {
        self.direct.get(file_name(launcher)).copied()
    }

    /// Whether the scheduler's launcher reads the variable itself, and so hands it on whatever it is told.
    pub(crate) fn is_scheduler_variable(&self, name: &str) -> bool {
        self.scheduler_variables.matches(name)
    }

    pub(crate) fn mismatch(&self, family: &str, version: Option<&Version>, interface: &str) -> Option<&Mismatch> {
        self.mismatch.iter().find(|it| {
            it.families.iter().any(|own| own == family)
                && it.releases.as_ref().is_none_or(|releases| version.is_some_and(|version| releases.contains(version)))
                && it.interfaces.matches(interface)
        })
    }

    pub(crate) fn is_wrapper(&self, command: &str) -> bool {
        self.wrappers.matches(file_name(command))
    }

    pub(crate) fn is_container(&self, command: &str) -> bool {
        self.containers.matches(file_name(command))
    }

    pub(crate) fn is_prefix(&self, command: &str) -> bool {
        self.prefixes.matches(file_name(command)) || self.is_container(command)
    }

    pub(crate) fn is_plain_command(&self, command: &str) -> bool {
        self.plain_commands.matches(file_name(command))
    }

    pub(crate) fn is_query(&self, option: &str) -> bool {
        self.queries.matches(option)
    }

    pub(crate) fn takes_value(&self, option: &str, next_looks_like_a_program: bool) -> bool {
        let has_it_attached = !option.starts_with("--") && option.ends_with(|c: char| c.is_ascii_digit());
        self.with_value.matches(option)
            || !(next_looks_like_a_program || has_it_attached || self.without_value.matches(option))
    }

    pub(crate) fn option(&self, launcher: &str, name: &str) -> Option<&LauncherOption> {
        self.options(launcher).find(|option| option.names.iter().any(|known| known == name))
    }

    pub(crate) fn options(&self, launcher: &str) -> impl Iterator<Item = &LauncherOption> {
        self.option.iter().filter(|option| !option.not_for.matches(file_name(launcher)))
    }
}
