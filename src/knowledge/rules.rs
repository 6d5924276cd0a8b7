//! `knowledge/rules.toml`: the words for what the route graph and the listings find.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::embedded;
use crate::diagnose::finding::Cause;

#[derive(Deserialize)]
struct Rules {
    causes: BTreeMap<Cause, String>,
    rule: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub id: String,
    pub message: String,
    pub explanation: String,
    /// Of a job that it stops.
    pub cause: Option<Cause>,
    #[serde(default)]
    pub pins: bool,
    #[serde(default)]
    pub advice: Vec<String>,
    pub source: String,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| embedded!("rules.toml"));

pub(crate) fn all() -> &'static [Rule] {
    &RULES.rule
}

/// A test holds every id in the source and under `knowledge/software/` to this list.
pub(crate) fn by_id(id: &str) -> &'static Rule {
    all().iter().find(|rule| rule.id == id).unwrap_or_else(|| panic!("knowledge/rules.toml lacks {id}"))
}

pub(crate) fn headline(cause: Cause) -> &'static str {
    &RULES.causes[&cause]
}
