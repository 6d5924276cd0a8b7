//! Splits pasted terminal text at its prompts, into commands and their output.

use regex::regex;

use super::{Document, Excerpt};

/// A command and what it printed, or the text before the first prompt.
#[derive(Debug, Default)]
pub(crate) struct Section<'a> {
    /// The node that it ran on, where a prompt or `ssh` says.
    pub host: Option<&'a str>,
    /// Without its prompt; holds line breaks where it was continued.
    pub command: Option<Excerpt<'a>>,
    /// Without mail quoting.
    pub lines: Vec<Excerpt<'a>>,
}

impl Section<'_> {
    /// A listing that went through `grep` or `head` cannot prove that something is absent.
    pub(crate) fn is_filtered(&self) -> bool {
        self.command.is_some_and(|command| regex!(r"\|\s*([ef]?grep|rg|head|tail|awk|sed)\b").is_match(command.text))
    }
}

pub(crate) fn sections(document: &Document) -> Vec<Section<'_>> {
    let mut sections = vec![Section::default()];
    let mut lines = document.lines().map(unquote);
    while let Some(line) = lines.next() {
        let Some((host, mut command)) = prompt(line) else {
            sections.last_mut().into_iter().for_each(|section| section.lines.push(line));
            continue;
        };
        while command.text.ends_with('\\')
            && let Some(next) = lines.next()
        {
            command.text = &document.text()[command.start..next.end()];
        }
        let remote = regex!(r"^ssh\s+(?:-\S+\s+)*(?:\S+@)?([\w.-]+)\s").captures(command.text);
        let host = remote.and_then(|found| found.get(1)).map(|host| host.as_str()).or(host);
        sections.push(Section { host, command: Some(command), lines: Vec::new() });
    }
    sections
}

/// Removes the `> > ` of a quoted mail.
pub(crate) fn unquote(line: Excerpt<'_>) -> Excerpt<'_> {
    let mut text = line.text;
    while let Some(rest) = text.strip_prefix('>') {
        text = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line.narrow(text)
}

fn prompt(line: Excerpt<'_>) -> Option<(Option<&str>, Excerpt<'_>)> {
    let prompt = regex!(
        r"(?x)^\s{0,4}(?:\([\w.-]+\)\ )?
        (?: \[[\w.-]+@(?<bracketed>[\w.-]+)[^\]]*\]\ ?[$\#%>]
          | [\w.-]+@(?<plain>[\w.-]+)(?::[^$\#%>]*|\ [^\ $\#%>]*\ ?)?[$\#%>]
          | (?<bare>[A-Za-z][\w.-]*)(?::[^$]*)?\$
          | [$%] | \++ )
        \ +(?<command>\S.*)$"
    );
    let found = prompt.captures(line.text)?;
    let host = ["bracketed", "plain", "bare"].iter().find_map(|group| found.name(group));
    Some((host.map(|host| host.as_str()), line.narrow(found.name("command")?.as_str())))
}
