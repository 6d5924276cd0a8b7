//! Lists of wildcard patterns, as knowledge files write them.

use serde::Deserialize;
use wildmatch::WildMatch;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub(crate) struct Patterns(Vec<WildMatch>);

impl Patterns {
    pub(crate) fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(text))
    }

    /// Each pattern up to its first wildcard.
    pub(crate) fn stems(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|pattern| pattern.pattern_chars().iter().take_while(|c| !matches!(c, '*' | '?')).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Vec<String>> for Patterns {
    fn from(patterns: Vec<String>) -> Self {
        Self(patterns.iter().map(|pattern| WildMatch::new(pattern)).collect())
    }
}

/// A regular expression that is compiled when first used, since most runs need few of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct LazyRegex(String, std::sync::OnceLock<regex::Regex>);

impl std::ops::Deref for LazyRegex {
    type Target = regex::Regex;

    fn deref(&self) -> &regex::Regex {
        self.1.get_or_init(|| regex::Regex::new(&self.0).unwrap_or_else(|error| panic!("knowledge: {error}")))
    }
}

impl From<String> for LazyRegex {
    fn from(pattern: String) -> Self {
        Self(pattern, std::sync::OnceLock::new())
    }
}
