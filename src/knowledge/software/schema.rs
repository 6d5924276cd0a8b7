//! The form of a file under `knowledge/software/`. `docs/knowledge.md` explains it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::fabric::Fabric;
use crate::fact::{Level, Medium};
use crate::knowledge::{LazyRegex, Patterns};
use crate::version::{Releases, Version};

/// Where an entry was learnt. Required of every entry, and read only by people.
pub(crate) type Source = IgnoredAny;

/// An MPI or a transport library.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Software {
    pub id: String,
    pub name: String,
    #[serde(rename = "source")]
    _source: Source,
    /// The family whose binary interface it shares. Only MPIs have one.
    pub abi: Option<String>,
    /// The releases that can stand in for another of that family.
    pub abi_releases: Option<Releases>,
    /// Its launcher starts only programs of the same major version.
    #[serde(default)]
    pub launcher_fits_own_series: bool,
    /// Another file whose entries hold wherever this one has none of its own.
    pub extends: Option<String>,
    pub selection: Selection,
    /// The command that describes an installation.
    pub describe: String,

    pub names: Option<LazyRegex>,
    pub bundles: Option<LazyRegex>,
    pub companion: Option<LazyRegex>,
    #[serde(default)]
    pub sonames: Vec<Soname>,
    #[serde(default)]
    pub configure_signs: Patterns,
    #[serde(default)]
    pub link_signs: Vec<String>,
    /// Prefixes of the variables that only it reads.
    #[serde(default)]
    pub variables: Vec<String>,
    #[serde(default)]
    pub releases: Releases,
    /// A version with fewer numbers is an abbreviation.
    #[serde(default)]
    pub version_parts: usize,
    /// What an unknown version may be, in tiers from the likeliest.
    pub typical_releases: Vec<Vec<Version>>,

    #[serde(default)]
    pub known_platforms: Patterns,
    #[serde(default)]
    pub device_aliases: BTreeMap<String, String>,
    /// Devices that exist, and of which the doctor knows nothing more.
    #[serde(default)]
    pub other_devices: Patterns,
    /// Arguments of a device that fix the provider when it is compiled.
    #[serde(default)]
    pub fixed_providers: Patterns,
    #[serde(default)]
    pub default_devices: Vec<DefaultDevices>,
    /// Prefixes of the variables that its launcher hands to other nodes. `None` hands on all.
    pub forwards: Option<Vec<String>>,
    /// Tries the next component when one cannot start.
    #[serde(default)]
    pub falls_back: bool,
    #[serde(default)]
    pub fallback_settings: Vec<String>,
    pub providers_setting: Option<String>,
    pub mca: Option<Mca>,
    pub ucx: Option<Ucx>,

    #[serde(default)]
    pub component: Vec<Component>,
    #[serde(default)]
    pub selector: Vec<Selector>,
    #[serde(default)]
    pub requirement: Vec<Requirement>,
    #[serde(default)]
    pub channel: Vec<Channel>,
    #[serde(default)]
    pub synonyms: Vec<Synonyms>,
    #[serde(default)]
    pub repeat: Vec<Repeat>,
    #[serde(default)]
    pub setting: Vec<DatedSetting>,
    #[serde(default)]
    pub option: Vec<BuildOption>,
    #[serde(default)]
    pub relaunch: Vec<Relaunch>,
    #[serde(default)]
    pub rebuild: Vec<Rebuild>,
}

/// The logic by which it chooses a route. Each has its mechanism in `stack/select/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Selection {
    Mca,
    Choice,
    Ucx,
    Providers,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Soname {
    pub starts: String,
    pub version: Option<Version>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DefaultDevices {
    pub releases: Releases,
    /// Configure builds one of them; the first, unless the evidence points to another.
    pub devices: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mca {
    #[serde(rename = "source")]
    _source: Source,
    pub prefix: String,
    pub top: String,
    pub always_opened: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ucx {
    #[serde(rename = "source")]
    _source: Source,
    pub transports_setting: String,
    pub negation: Releases,
    pub local: Vec<String>,
    pub aliases: BTreeMap<String, Vec<String>>,
}

/// One edge of the route graph. Of several entries with one id, the first that holds for a release counts.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Component {
    /// `framework/name`.
    pub id: String,
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub successor: Option<String>,
    pub does_not_compile: Option<Releases>,

    #[serde(default)]
    pub built: Built,
    pub part_of: Option<String>,
    /// Libraries whose presence shows that it is built.
    #[serde(default)]
    pub libraries: Vec<String>,
    /// Libraries that suggest it, but that other components link too.
    #[serde(default)]
    pub hints: Vec<String>,
    /// The releases in which a closure without any of `hints` shows that it is not built.
    pub always_links: Option<Releases>,
    /// Prefixes of variables that nobody sets unless it is built.
    #[serde(default)]
    pub variables: Vec<String>,

    #[serde(default)]
    pub reaches: Vec<Fabric>,
    /// Not confirmed either way, so never a verdict.
    #[serde(default)]
    pub may_reach: Vec<Fabric>,
    pub to_settle: Option<String>,
    /// It hands its traffic to this other library.
    pub through: Option<String>,
    /// It hands its traffic to the components of this framework.
    pub over: Option<String>,
    pub bundled: Option<Bundled>,

    pub priority: Option<u32>,
    /// A list that leaves it out stops the job.
    #[serde(default)]
    pub essential: bool,
    /// A component that does its work instead, where that is shown to be built.
    pub stand_in: Option<String>,
    pub gate: Option<Gate>,
    pub providers: Option<ProviderFilter>,
    /// Which of the providers that need no RDMA it takes first.
    #[serde(default)]
    pub prefers: Vec<String>,
    /// Prefixes of the only adapters that it drives.
    #[serde(default)]
    pub adapters: Vec<String>,
    pub ports: Option<DeviceFilter>,
    pub gid_index: Option<String>,
    /// The first that is set counts.
    #[serde(default)]
    pub interfaces: Vec<DeviceFilter>,
    /// Left alone, it takes the interface that the host's name resolves to.
    #[serde(default)]
    pub by_host_name: bool,
    /// With no interface left it is still chosen, and then stops the job.
    #[serde(default)]
    pub never_declines: bool,
    /// Interfaces that it tries to reach other nodes by, unless told not to.
    #[serde(default)]
    pub trips_on: Vec<Medium>,
}

/// Whether a build that says nothing of a component has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Built {
    #[default]
    ByDefault,
    /// Where configure finds its library, as it does on most clusters.
    Usually,
    /// Where configure finds its library, which few clusters have.
    Sometimes,
    OnRequest,
}

/// The copy of another library that a component ships with.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bundled {
    pub version: Version,
    pub components: Vec<String>,
}

/// Open MPI takes UCX only if it has one of `transports`, and prefers it only on one of `adapters`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gate {
    pub transports_setting: String,
    pub transports: String,
    pub adapters_setting: String,
    pub adapters: String,
    pub other_adapters_priority: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ProviderFilter {
    pub include: String,
    pub exclude: Option<String>,
    #[serde(default)]
    pub default_exclude: String,
    /// The value is one name, in its right case.
    #[serde(default)]
    pub exact: bool,
}

/// The settings that choose among a node's ports or interfaces.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct DeviceFilter {
    pub include: String,
    pub exclude: Option<String>,
    pub default_exclude: String,
    /// The value that means no restriction.
    pub all: Option<String>,
    /// The releases in which a leading `^` turns the list round.
    pub negation: Option<Releases>,
    pub separator: Option<char>,
    pub by_prefix: bool,
    /// `mlx5_0` names `mlx5_0:1`.
    pub port_optional: bool,
    pub unknown: UnknownDevice,
}

/// What a name that the node lacks does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnknownDevice {
    /// The rest of the list still counts, even if nothing is left.
    #[default]
    Skipped,
    /// The component cannot start.
    Fatal,
    /// The setting is ignored.
    Ignored,
}

/// A setting that names the component to use.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Selector {
    pub setting: String,
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    /// What comes before the value in the component's name.
    #[serde(default)]
    pub prefix: String,
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    /// The value is `within a node:between nodes`.
    #[serde(default)]
    pub after_colon: bool,
    #[serde(default)]
    pub is_list: bool,
    #[serde(default)]
    pub ignored_with_one_choice: bool,
}

/// A value that a setting must have, or must not, for a component or the whole library to start.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Requirement {
    pub rule: String,
    #[serde(rename = "source")]
    _source: Source,
    pub component: Option<String>,
    pub fabric: Option<Fabric>,
    #[serde(default)]
    pub without_rdma: bool,
    #[serde(default)]
    pub releases: Releases,
    pub setting: String,
    pub needs: Option<LazyRegex>,
    pub forbids: Option<LazyRegex>,
    pub needs_component: Option<String>,
    /// A setting that lifts it.
    pub unless: Option<String>,
    /// A launcher under which it does not hold.
    pub not_under: Option<String>,
}

/// The settings that choose the interface of the launcher's own traffic.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    pub include: String,
    pub exclude: Option<String>,
    /// The name under which the launcher's flag is recorded, where that is not `include`.
    pub flag: Option<String>,
    #[serde(default)]
    pub flag_only: bool,
    /// The launcher also obeys it where an option gives it to the ranks, as `-genv` does.
    #[serde(default)]
    pub reads_rank_options: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Synonyms {
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    pub prefixes: Vec<String>,
}

/// What the launcher does with a setting that is given twice. Otherwise the last wins.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Repeat {
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    pub level: Level,
    pub outcome: Repeated,
    #[serde(default)]
    pub except: Patterns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Repeated {
    Fatal,
    FatalIfDifferent,
    FirstWins,
}

/// Settings, or values of them, that only some releases read.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DatedSetting {
    #[serde(rename = "source")]
    _source: Source,
    pub names: Patterns,
    #[serde(default)]
    pub values: Patterns,
    pub releases: Releases,
    pub successor: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuildOption {
    /// In its positive form, without dashes.
    pub name: String,
    #[serde(rename = "source")]
    _source: Source,
    #[serde(default)]
    pub releases: Releases,
    #[serde(default)]
    pub form: OptionForm,
    #[serde(default)]
    pub builds: Vec<String>,
    /// Components that it configures without selecting them. It goes when they do.
    #[serde(default)]
    pub serves: Vec<String>,
    pub successor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OptionForm {
    /// Turns `builds` on or off.
    #[default]
    Switch,
    /// Its value lists `framework-name` pairs to leave out.
    Removes,
    /// Its value is the device.
    Device,
    /// What stands for the `*` in its name is the component that it turns on or off.
    NamesComponent,
    /// Leaves out every component that no option names.
    OnlyNamed,
}

/// Settings that put traffic on a route. `{interface}`, `{port}` and `{adapter}` are filled from the nodes shown.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Relaunch {
    #[serde(rename = "source")]
    _source: Source,
    pub targets: Vec<Fabric>,
    #[serde(default)]
    pub releases: Releases,
    pub route: String,
    #[serde(default)]
    pub last_resort: bool,
    #[serde(default, deserialize_with = "in_order")]
    pub set: Vec<(String, String)>,
    #[serde(default)]
    pub where_built: Vec<WhereBuilt>,
    /// Added only where the selection goes wrong without them.
    #[serde(default, deserialize_with = "in_order")]
    pub if_needed: Vec<(String, String)>,
    /// The setting to mention when no interface is known.
    pub interface_setting: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WhereBuilt {
    pub component: String,
    #[serde(deserialize_with = "in_order")]
    pub set: Vec<(String, String)>,
}

/// The change to a configure line that builds a route.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rebuild {
    #[serde(rename = "source")]
    _source: Source,
    pub targets: Vec<Fabric>,
    #[serde(default)]
    pub releases: Releases,
    #[serde(default)]
    pub options: Vec<String>,
    /// Components to take out of a list of those not to build.
    #[serde(default)]
    pub restores: Vec<String>,
    /// The newer release that it takes.
    pub upgrade: Option<String>,
    pub note: Option<String>,
}

/// Remedies print their settings in the order in which they are written.
fn in_order<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, String)>, D::Error> {
    indexmap::IndexMap::<String, String>::deserialize(deserializer).map(|map| map.into_iter().collect())
}
