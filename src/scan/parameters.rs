//! Parameter files: Open MPI's `mca-params.conf` and UCX's `ucx.conf`.

use regex::regex;

use crate::fact::{Claim, Fact, Level, Mention, Role, Setting};
use crate::input::{Document, Excerpt};

/// `None` when the document is no parameter file.
pub(crate) fn scan(document: &Document) -> Option<Vec<Fact>> {
    let name = document.file_name();
    let level = match name {
        _ if name.contains("override") => Level::OverrideFile,
        _ if name.starts_with("mca-params") => Level::UserFile,
        _ => Level::SiteFile,
    };
    if name == "ucx.conf" {
        return Some(read(document, "", Level::SiteFile));
    }
    let known_name = regex!(
        r"^(btl|pml|mtl|osc|coll|oob|bml|plm|orte|opal|mca|mpi|rmaps|hwloc|pmix|prte|ras|routed|io|fs|sharedfp)(_\w+)?$"
    );
    let mut statements = statements(document).peekable();
    let by_content = statements.peek().is_some()
        && statements.all(|line| assignment(line).is_some())
        && 2 * assignments(document).filter(|(name, ..)| known_name.is_match(name)).count()
            > assignments(document).count();
    (by_content || name.contains("mca-params")).then(|| {
        let mut facts = read(document, "OMPI_MCA_", level);
        let mention = Mention { text: "openmpi".to_owned(), role: Role::Path };
        facts.extend(document.lines().next().map(|line| Fact::new(Claim::Mention(mention), line.origin())));
        facts
    })
}

/// Reads a file that is known to hold parameters, each a variable once `prefix` is put before it.
pub(crate) fn read(document: &Document, prefix: &str, level: Level) -> Vec<Fact> {
    // Quotes stay: Open MPI takes them as part of the value.
    let setting = |name: &str, value| Claim::Setting(Setting::new(format!("{prefix}{name}"), value, level));
    assignments(document).map(|(name, value, line)| Fact::new(setting(name, value), line.origin())).collect()
}

fn statements(document: &Document) -> impl Iterator<Item = Excerpt<'_>> {
    document.lines().map(Excerpt::trim).filter(|line| !line.text.is_empty() && !line.text.starts_with('#'))
}

fn assignments(document: &Document) -> impl Iterator<Item = (&str, &str, Excerpt<'_>)> {
    statements(document).filter_map(|line| assignment(line).map(|(name, value)| (name, value, line)))
}

fn assignment(line: Excerpt<'_>) -> Option<(&str, &str)> {
    let (name, value) = line.text.split_once('=')?;
    let name = name.trim_end();
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then(|| (name, value.trim()))
}
