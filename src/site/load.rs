//! Finds a profile by name or path, and parses it.

use std::path::Path;

use serde::Deserialize;

use super::{Site, VERSION};
use crate::input::{self, Input};

static SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sites.rs"));

/// A shipped profile's name, or else a path.
pub(crate) fn text_of(given: &str) -> Result<String, String> {
    if let Some((_, text)) = SHIPPED.iter().find(|(name, _)| *name == given) {
        return Ok((*text).to_owned());
    }
    match input::open(Path::new(given)) {
        Ok(Input::Text(document)) => Ok(document.text().to_owned()),
        Ok(_) => Err(format!("{given} is not a site profile, which is a TOML file")),
        Err(error) => {
            let names: Vec<&str> = SHIPPED.iter().map(|(name, _)| *name).collect();
            Err(format!("cannot read the site profile {given}: {error}. These are built in: {}", names.join(", ")))
        }
    }
}

pub(crate) fn parse(name: &str, text: &str) -> Result<Site, String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let located = |error: toml_edit::de::Error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        format!("{name}:{}: {}", before.matches('\n').count() + 1, error.message().trim_end())
    };
    // A later version may have keys that this one would call unknown.
    let Header { version } = toml_edit::de::from_str(text).map_err(located)?;
    if version > VERSION {
        return Err(format!(
            "{name} is a site profile of version {version}, and this release reads up to {VERSION}: use a newer mpi-doctor"
        ));
    }
    let site: Site = toml_edit::de::from_str(text).map_err(located)?;
    let mut names: Vec<&str> = site.partitions.iter().map(|partition| &*partition.name).collect();
    names.sort_unstable();
    if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("{name}: the partition {} is there twice", pair[0]));
    }
    if site.partitions.iter().filter(|partition| partition.default).count() > 1 {
        return Err(format!("{name}: only one partition can be the default"));
    }
    Ok(site)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shipped_profile_parses() {
        assert!(!SHIPPED.is_empty());
        for (name, text) in SHIPPED {
            parse(name, text).unwrap();
        }
    }
}
