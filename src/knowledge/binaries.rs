//! `knowledge/binaries.toml`: how MPI, UCX and libfabric look on disk.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::version::{Releases, Version};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Binaries {
    pub layout: Layout,
    pub mpi: Vec<Signature>,
    pub tool: Vec<Signature>,
    pub device: Vec<Marked>,
    pub placeholder: Vec<Placeholder>,
    pub connection_manager: Vec<Marked>,
    pub module: Vec<Marked>,
    pub provider: Vec<Marked>,
    pub provider_files: BTreeMap<String, String>,
    pub machine: Vec<Machine>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Layout {
    pub library_folders: Vec<String>,
    pub mpi_libraries: Vec<String>,
    pub transport_libraries: Vec<String>,
    pub installation_signs: Vec<String>,
    pub job_signs: Vec<String>,
    pub frameworks: Vec<String>,
    pub component_folders: Vec<String>,
    pub bundled_libfabric_folders: Vec<String>,
    pub provider_folders: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Signature {
    pub id: String,
    pub design: Design,
    pub marks: Vec<String>,
    pub version_within: Option<Pattern>,
    pub version_beside: Option<Pattern>,
    #[serde(default)]
    pub version_symbols: Vec<String>,
    /// What a script that stands in for this tool holds.
    #[serde(default)]
    pub script_marks: Vec<String>,
    #[cfg_attr(not(test), expect(dead_code))]
    source: String,
}

/// How an MPI reaches its transports, and so where to look for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Design {
    Components,
    Device,
    BundledLibfabric,
    Closed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Placeholder {
    pub framework: String,
    pub name: String,
    pub releases: Releases,
}

/// A part that is compiled in if any of its marks is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Marked {
    pub name: String,
    pub marks: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Machine {
    pub number: u16,
    pub bits: u8,
    pub multiarch: String,
    pub platform: String,
}

/// A regular expression whose groups, joined by dots, are a release number.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct Pattern(String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text, OnceLock::new())
    }
}

impl Pattern {
    pub(crate) fn version(&self, text: &str) -> Option<Version> {
        let regex = self.1.get_or_init(|| Regex::new(&self.0).expect("a test compiles every pattern"));
        let groups: Vec<_> = regex.captures(text)?.iter().skip(1).flatten().map(|group| group.as_str()).collect();
        Version::parse(&groups.join("."))
    }
}

pub(crate) fn binaries() -> &'static Binaries {
    static BINARIES: LazyLock<Binaries> = LazyLock::new(|| super::embedded!("binaries.toml"));
    &BINARIES
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_signature_has_a_source_and_sound_patterns() {
        for signature in super::binaries().mpi.iter().chain(&super::binaries().tool) {
            assert!(!signature.source.is_empty() && !signature.marks.is_empty(), "{}", signature.id);
            for pattern in signature.version_within.iter().chain(&signature.version_beside) {
                assert_eq!(pattern.version("no release"), None);
            }
        }
    }
}
