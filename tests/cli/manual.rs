//! The manual tells the truth: its commands run, its options exist, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use regex::regex;

use crate::support::doctor_in;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain([root().join("README.md")]);
    pages.map(|path| (fs::read_to_string(&path).unwrap(), path)).map(|(text, path)| (path, text)).collect()
}

/// The arguments of each line that calls the doctor.
fn commands() -> Vec<String> {
    let call = regex!(r"(?m)^(?:\$ )?(?:mpi-doctor|cargo run --release --) ([a-z][^#|>\n]*)");
    pages().iter().flat_map(|(_, text)| call.captures_iter(text).map(|found| found[1].trim().to_owned())).collect()
}

fn printed(arguments: &[&str]) -> (Option<i32>, String) {
    let output = doctor_in(root()).args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn commands_on_the_samples_run() {
    let runnable: Vec<String> =
        commands().into_iter().filter(|line| line.contains(" samples/") && !line.contains("--write")).collect();
    assert!(runnable.len() >= 4);
    for line in runnable {
        let words = shlex::split(&line).unwrap();
        let (status, text) = printed(&words.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(matches!(status, Some(0 | 1)) && !text.is_empty(), "{line}: {status:?}");
    }
}

#[test]
fn every_command_uses_options_that_exist() {
    for line in commands().iter().filter(|line| line.contains(" --")) {
        let own = line.split(" -- ").next().unwrap();
        let subcommand: Vec<&str> = own.split(' ').take(if own.starts_with("site ") { 2 } else { 1 }).collect();
        let (status, help) = printed(&[&subcommand[..], &["--help"]].concat());
        assert_eq!(status, Some(0), "{line}");
        regex!(r"--[a-z-]+").find_iter(own).for_each(|option| assert!(help.contains(option.as_str()), "{line}"));
    }
}

#[test]
fn the_readme_shows_the_real_report() {
    let (_, report) = printed(&["check", "samples/wrf-on-ethernet"]);
    assert!(report.len() > 500 && fs::read_to_string(root().join("README.md")).unwrap().contains(&report), "{report}");
}

#[test]
fn links_lead_to_files() {
    for (path, text) in pages() {
        for link in regex!(r"\]\(([\w./-]+)(?:#[\w-]*)?\)").captures_iter(&text) {
            assert!(path.parent().unwrap().join(&link[1]).exists(), "{}: {}", path.display(), &link[1]);
        }
    }
}
