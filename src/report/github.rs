//! Annotations for GitHub Actions, and the guard that keeps any other text from becoming a workflow command.

use std::borrow::Cow;

use regex::regex;

use super::page::inert;
use crate::diagnose::finding::Severity;
use crate::lint::alert::Alert;

pub(crate) fn render(alerts: &[Alert]) -> String {
    alerts.iter().map(annotation).collect()
}

fn annotation(alert: &Alert) -> String {
    let command = match alert.finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let line = alert.line.map(|line| format!(",line={line}")).unwrap_or_default();
    // The job's log shows only the message, so that names the place too.
    let place = format!("{}{}", alert.path, alert.line.map(|line| format!(":{line}")).unwrap_or_default());
    let sentences: Vec<String> = alert.sentences().iter().map(|sentence| data(sentence)).collect();
    let (title, file) = (property(&format!("mpi-doctor ({})", alert.finding.rule)), property(alert.path));
    format!("::{command} title={title},file={file}{line}::{}: {}\n", data(&place), sentences.join("%0A"))
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25").replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The runner obeys a line that starts with `::`, and `##[` anywhere in a line.
pub(crate) fn defused(text: &str) -> String {
    regex!(r"(?m)^((?:[\s--\n]|\x1b\[[0-9;]*m)*):(:)").replace_all(text, "$1: $2").replace("##[", "## [")
}

/// JSON has such text only inside its strings, where an escape keeps the meaning.
pub(crate) fn defused_json(json: &str) -> Cow<'_, str> {
    if json.contains("##[") { json.replace("##[", r"##\u005b").into() } else { json.into() }
}
