//! `knowledge/signs.toml`: the text by which lines are picked from a long log.

use std::sync::LazyLock;

use serde::Deserialize;

use super::embedded;

#[derive(Deserialize)]
pub(crate) struct Signs {
    pub names: Vec<String>,
    pub launchers: Vec<String>,
    pub variables: Vec<String>,
    pub commands: Vec<String>,
    pub leading_commands: Vec<String>,
    pub listings: Vec<String>,
    pub scripts: Vec<String>,
}

pub(crate) fn all() -> &'static Signs {
    static SIGNS: LazyLock<Signs> = LazyLock::new(|| embedded!("signs.toml"));
    &SIGNS
}
