//! Turns a remedy's edits into changes of text, in the syntax of the file that each stands in.

use regex::regex;

use super::draft::{Draft, Drafts, Place};
use crate::diagnose::remedy::change::{Edits, is_option};
use crate::diagnose::remedy::phrase::{argument, export, load, quote, unset};
use crate::fact::{Launch, Level, Syntax, Word};
use crate::knowledge::schedulers::{options_of_directive, submitters};
use crate::knowledge::software::parameter_prefix;
use crate::scan::parameters::is_parameter_file;
use crate::scan::shell::recognise::is_script;
use crate::stack::settings::Given;

/// What has yet to be written once the old settings are dealt with.
struct Left<'e> {
    env: Vec<(&'e str, &'e str)>,
    unset: Vec<&'e str>,
    modules: &'e [String],
}

/// Says whether anything changed, or why the edit is not safe. `files` are those that gave facts.
pub(super) fn apply(edits: &Edits, files: &[String], drafts: &mut Drafts) -> Result<bool, String> {
    if let Some(step) = edits.by_hand.first() {
        return Err(format!("one step is not safe to make for you: {step}"));
    }
    let env = edits.env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let mut left = Left { env, unset: Vec::new(), modules: &edits.modules };
    if let Some((partition, origin)) = edits.partition.as_ref().zip(edits.requested_at.as_ref()) {
        let draft = drafts.open(&origin.path)?;
        draft.replace(draft.find(origin)?.span, partition);
    }
    for given in &edits.dropped {
        drop_setting(given, edits, &mut left, drafts)?;
    }
    left.unset.retain(|name| !edits.env.contains_key(*name));
    match &edits.launch {
        Some(launch) => {
            add_options(launch, edits, drafts)?;
            add_before_launch(launch, &left, drafts)?;
        }
        None => add_at_end(edits.syntax, &left, files, drafts)?,
    }
    Ok(drafts.commit())
}

fn drop_setting<'e>(given: &'e Given, edits: &Edits, left: &mut Left<'e>, drafts: &mut Drafts) -> Result<(), String> {
    // What the job inherits, or sources from a file that is not the user's, is cleared in the job instead.
    let is_foreign = given.level == Level::Script && !drafts.holds(&given.origin.path);
    if given.level == Level::Inherited || is_foreign {
        left.unset.push(&given.name);
        return Ok(());
    }
    if !given.words.is_empty() {
        return remove_words(given, edits, drafts);
    }
    let is_parameter = given.level == Level::UserFile;
    let draft = if is_parameter {
        drafts.open(&given.origin.path)?
    } else {
        open_script(&given.origin.path, edits.syntax, drafts)?
    };
    let place = draft.find(&given.origin)?;
    if is_submit_option(&place) {
        return remove_from_submission(given, &place, draft);
    }
    let is_entry = place.before.trim().is_empty() && !place.text.starts_with("setenv") && is_suite(edits.syntax);
    let syntax = if is_entry {
        edits.syntax
    } else if place.text.starts_with("setenv") {
        Syntax::Csh
    } else {
        Syntax::Sh
    };
    let new = left.env.iter().position(|(name, _)| *name == given.name && given.level == Level::Script);
    let keyword = regex!(r"\b(export|declare -x|typeset -x)\s+$").find(&place.before);
    let stands_alone = regex!(r"^\s*($|[#;&|])").is_match(&place.after)
        && (keyword.is_some() || regex!(r"(^|[;&|)]|\bthen|\belse)\s*$").is_match(&place.before));
    match (new.map(|at| left.env.remove(at)), unset(syntax, &given.name)) {
        (Some((name, value)), _) => {
            draft.replace(place.span.clone(), export(syntax, name, value).trim_start_matches("export "))
        }
        (None, _) if is_parameter && !is_parameter_file(&draft.document()) => {
            return Err(format!("the script writes {given} into a parameter file"));
        }
        (None, _) if is_parameter || is_entry => draft.remove_line(&place.line),
        // Deleting the statement could leave an `if` empty, or uncover an earlier value.
        (None, Some(statement)) if stands_alone => {
            let start = place.span.start - keyword.map_or(0, |keyword| keyword.len());
            draft.replace(start..place.span.end, &statement);
        }
        (None, _) if place.before.contains("export ") => draft.remove_word(&place),
        (None, _) => return Err(format!("{} sets {} in a way that cannot be taken apart", given.origin, given.name)),
    }
    if is_entry && edits.launch.is_none() {
        left.env.drain(..).for_each(|(name, value)| {
            draft.insert_line(place.line.start, &format!("{}{}", place.before, export(syntax, name, value)))
        });
    }
    Ok(())
}

fn remove_words(given: &Given, edits: &Edits, drafts: &mut Drafts) -> Result<(), String> {
    for word in &given.words {
        let draft = if edits.is_in_named_file(given) {
            drafts.open(&word.origin.path)?
        } else {
            open_script(&word.origin.path, edits.syntax, drafts)?
        };
        let place = draft.find(&word.origin)?;
        match edits.rest_of(given, word) {
            Some(rest) if rest == word.text => {}
            Some(rest) if place.text == word.text => draft.replace(place.span, rest),
            Some(_) => return Err(format!("{} sets {} in a list that cannot be taken apart", word.origin, given.name)),
            None if place.before.trim() == "export" && place.after.trim().is_empty() => draft.remove_line(&place.line),
            None => draft.remove_word(&place),
        }
    }
    Ok(())
}

/// Whether the place is in an option of a scheduler's directive, or of its submit command.
fn is_submit_option(place: &Place) -> bool {
    let mut commands = submitters().iter().flat_map(|submitter| &submitter.commands);
    options_of_directive(place.before.trim_start()).is_some()
        || commands.any(|command| place.before.contains(&format!("{command} -")))
}

/// Takes one variable out of a list such as `ALL,A=1,B=2`. A new value is exported by the script instead.
fn remove_from_submission(given: &Given, place: &Place, draft: &mut Draft) -> Result<(), String> {
    let refusal = format!("{} sets {} in a way that cannot be taken apart", given.origin, given.name);
    let is_in_quotes = ['"', '\''].iter().any(|&mark| place.before.ends_with(mark) && place.after.starts_with(mark));
    let quote = usize::from(is_in_quotes);
    let (before, after) = (&place.before[..place.before.len() - quote], &place.after[quote..]);
    let span = place.span.start - quote..place.span.end + quote;
    let is_whole = place.text.starts_with(&format!("{}=", given.name)) && shlex::split(&place.text).is_some();
    if !is_whole {
        return Err(refusal);
    }
    if let Some(earlier) = before.trim_end().strip_suffix(',') {
        draft.replace(span.start - (before.len() - earlier.len())..span.end, "");
    } else if after.starts_with(',') {
        draft.replace(span.start..span.end + 1, "");
    } else if regex!(r"^\s*#[^-]*\s(-v|-x|--env)[ =]+$").is_match(before) && after.trim().is_empty() {
        draft.remove_line(&place.line);
    } else {
        // Without its `--export` or `-env`, the job would get the whole of the submitter's environment.
        return Err(refusal);
    }
    Ok(())
}

fn is_suite(syntax: Syntax) -> bool {
    matches!(syntax, Syntax::Rose | Syntax::Cylc)
}

fn open_script<'d>(name: &str, syntax: Syntax, drafts: &'d mut Drafts) -> Result<&'d mut Draft, String> {
    let draft = drafts.open(name)?;
    let is_text = !draft.bytes.contains(&0) && !draft.bytes.starts_with(b"\x1f");
    match is_suite(syntax) || !is_text || is_script(&draft.document()) {
        true => Ok(draft),
        false => Err(format!("{name} quotes commands, but it is not a script")),
    }
}

fn add_options(launch: &Launch, edits: &Edits, drafts: &mut Drafts) -> Result<(), String> {
    if edits.launcher_args.is_empty() {
        return Ok(());
    }
    // Options may go into a quoted variable, where further quotes would be taken literally.
    if let Some(word) = edits.launcher_args.iter().find(|word| argument(word) != **word) {
        return Err(format!("{word} would need quoting"));
    }
    let options = edits.launcher_args.join(" ");
    let repeated = edits.for_each_program().join(" ");
    for colon in launch.arguments.iter().filter(|word| word.text == ":" && !repeated.is_empty()) {
        let draft = open_script(&colon.origin.path, launch.syntax, drafts)?;
        let end = draft.find(&colon.origin)?.span.end;
        draft.replace(end..end, &format!(" {repeated}"));
    }
    let draft = open_script(&launch.launcher.origin.path, launch.syntax, drafts)?;
    let launcher = draft.find(&launch.launcher.origin)?;
    if !launcher.text.starts_with("ROSE_LAUNCHER") {
        draft.replace(launcher.span.end..launcher.span.end, &format!(" {options}"));
        return Ok(());
    }
    // Rose builds the launch line itself, from the launcher and a variable of options.
    let is_kept = |word: &&Word| !edits.dropped.iter().any(|given| is_option(given) && given.words.contains(word));
    match launch.arguments.iter().find(is_kept).or(launch.arguments.first()) {
        Some(word) => {
            let draft = drafts.open(&word.origin.path)?;
            let at = draft.find(&word.origin)?.span.start;
            draft.replace(at..at, &if is_kept(&word) { format!("{options} ") } else { options });
        }
        None => add_entry(draft, &launcher, &export(launch.syntax, "ROSE_LAUNCHER_PREOPTS", &options)),
    }
    Ok(())
}

fn add_entry(draft: &mut Draft, beside: &Place, entry: &str) {
    draft.insert_line(beside.line.start, &format!("{}{entry}", beside.before));
}

fn add_before_launch(launch: &Launch, left: &Left, drafts: &mut Drafts) -> Result<(), String> {
    if left.env.is_empty() && left.unset.is_empty() && left.modules.is_empty() {
        return Ok(());
    }
    let origin = &launch.launcher.origin;
    let draft = open_script(&origin.path, launch.syntax, drafts)?;
    let launcher = draft.find(origin)?;
    if launcher.text.starts_with("ROSE_LAUNCHER") {
        left.env.iter().for_each(|(name, value)| add_entry(draft, &launcher, &export(launch.syntax, name, value)));
        return left.unset.first().map_or(Ok(()), |name| Err(format!("a suite file cannot unset {name}")));
    }
    let lines = draft.lines();
    let mut first = lines.iter().position(|line| *line == launcher.line).unwrap_or(0);
    while first > 0 && regex!(r"(\\|&&|\|)\s*$").is_match(&draft.text(lines[first - 1].clone())) {
        first -= 1;
    }
    let statement = draft.text(lines[first].clone());
    // Nothing can be put before an arm of `case` or `if`, or before a suite's `script =`. There, `env` does the job.
    let is_inside_another =
        regex!(r"^\s*((elif|else|then|do|for|while)\b|if\b.*\bthen\b|[^\s(]+\)|[\w-]+\s+=|default=|=)")
            .is_match(&statement);
    if is_inside_another && !left.modules.is_empty() {
        return Err("no module can be loaded right before this launch line".to_owned());
    }
    if is_inside_another {
        let words = left
            .unset
            .iter()
            .map(|name| format!("-u {name}"))
            .chain(left.env.iter().map(|(name, value)| format!("{name}={}", quote(value))));
        draft.replace(
            launcher.span.start..launcher.span.start,
            &format!("env {} ", words.collect::<Vec<_>>().join(" ")),
        );
        return Ok(());
    }
    let indent = &statement[..statement.len() - statement.trim_start().len()];
    let syntax = if is_suite(launch.syntax) { Syntax::Sh } else { launch.syntax };
    statements(syntax, left).for_each(|line| draft.insert_line(lines[first].start, &format!("{indent}{line}")));
    Ok(())
}

fn statements(syntax: Syntax, left: &Left) -> impl Iterator<Item = String> {
    let cleared = left.unset.iter().filter_map(move |name| unset(syntax, name));
    load(left.modules)
        .into_iter()
        .chain(cleared)
        .chain(left.env.iter().map(move |(name, value)| export(syntax, name, value)))
}

/// With no launch line, settings go into the one file that holds settings.
fn add_at_end(syntax: Syntax, left: &Left, files: &[String], drafts: &mut Drafts) -> Result<(), String> {
    if left.env.is_empty() && left.unset.is_empty() {
        return Ok(());
    }
    let mut homes = files.iter().filter(|name| {
        let is_small = std::fs::metadata(name).is_ok_and(|file| file.len() < crate::input::DOCUMENT_BYTES);
        is_small
            && drafts.open(name).is_ok_and(|draft| is_script(&draft.document()) || is_parameter_file(&draft.document()))
    });
    let (Some(home), None) = (homes.next(), homes.next()) else {
        return Err("no launch line shows where the settings belong".to_owned());
    };
    let draft = drafts.open(home)?;
    let end = draft.bytes.len();
    if !is_parameter_file(&draft.document()) {
        statements(syntax, left).for_each(|line| draft.insert_line(end, &line));
        return Ok(());
    }
    for (name, value) in &left.env {
        let name =
            name.strip_prefix(parameter_prefix()).ok_or_else(|| format!("{name} cannot be set in a parameter file"))?;
        let is_its_line = |line: &std::ops::Range<usize>| {
            draft.text(line.clone()).split('=').next().is_some_and(|own| own.trim() == name)
        };
        match draft.lines().into_iter().rfind(is_its_line) {
            Some(line) => draft.replace(line, &format!("{name} = {value}")),
            None => draft.insert_line(end, &format!("{name} = {value}")),
        }
    }
    Ok(())
}
