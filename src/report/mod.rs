//! A diagnosis becomes text. No judgement.

pub(crate) mod collect;
pub(crate) mod nodes;
pub(crate) mod page;
pub(crate) mod post;
pub(crate) mod reference;
pub(crate) mod reply;
mod routes;
pub(crate) mod snippet;
pub(crate) mod text;
pub(crate) mod verify;

use serde::Serialize;

/// The word that JSON uses for a value of an enum.
pub(crate) fn word(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
