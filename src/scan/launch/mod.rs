//! A launch line: the settings among its options, and the program that it starts.

pub(crate) mod list;

use std::ops::Range;

use regex::regex;

use crate::fact::{
    Claim, Fact, Launch, Level, Mention, Origin, Role, Scheduler, Setting, Span, Syntax, Unread, Value, Word,
};
use crate::input::{Document, file_name};
use crate::knowledge::launchers::{self, Form, LauncherOption};
use crate::knowledge::settings;

/// One list of facts for each program of the line that must be judged apart, and none when it starts no MPI program.
///
/// `line` starts with the launcher; `before` holds what wraps it. `file` opens a file that the line names.
pub(crate) fn scan<'a>(
    before: &[Word],
    line: &[Word],
    scheduler: Option<Scheduler>,
    syntax: Syntax,
    _file: &dyn Fn(&str) -> Option<&'a Document>,
) -> Vec<Vec<Fact>> {
    Vec::from_iter(first_program(before, line, scheduler, syntax))
}

/// For each part of a coupled line, the indices of the program and its arguments.
pub(crate) fn programs(line: &[Word]) -> Vec<Range<usize>> {
    let Some((launcher, arguments)) = line.split_first() else { return Vec::new() };
    let mut programs = Vec::new();
    let mut start = 1;
    for part in arguments.split(|word| word.text == ":") {
        let taken: usize = options(launcher, part).iter().map(|option| option.len()).sum();
        if taken < part.len() {
            programs.push(start + taken..start + part.len());
        }
        start += part.len() + 1;
    }
    programs
}

/// Whether the word gives a setting or names a file of them, and would hardly be an option of anything but a launcher.
pub(crate) fn is_setting_option(word: &str) -> bool {
    let name = word.split_once('=').map_or(word, |(name, _)| name);
    launchers::all().distinctive_options().any(|option| option == name)
}

/// The switch, if any, with which an application's own start-up command is told to use RDMA.
pub(crate) fn asks_for_fabric(words: &[Word]) -> Option<Fact> {
    let knowledge = launchers::all();
    for (index, word) in words.iter().enumerate() {
        if knowledge.is_fabric_switch(&word.text) {
            return Some(Fact::new(Claim::Unread(Unread::Word(word.text.clone())), word.origin.clone()));
        }
        if let Some(value) = words.get(index + 1).filter(|_| word.text.starts_with('-')) {
            let both = format!("{} {}", word.text, value.text);
            if knowledge.is_fabric_switch(&both) {
                return Some(Fact::new(Claim::Unread(Unread::Word(both)), spanning(&word.origin, &value.origin)));
            }
        }
    }
    None
}

fn first_program(before: &[Word], line: &[Word], scheduler: Option<Scheduler>, syntax: Syntax) -> Option<Vec<Fact>> {
    let knowledge = launchers::all();
    let (launcher, arguments) = line.split_first()?;
    let mut facts = Vec::new();
    let mut stronger = Vec::new();
    let mut rest = arguments;
    while let Some(taken) = read_option(launcher, rest, &mut facts, &mut stronger) {
        rest = &rest[taken..];
    }
    facts.append(&mut stronger);
    let container = before.iter().chain(rest.first()).find(|word| knowledge.is_container(&word.text));
    if container.is_some() || rest.first().is_some_and(|word| word.text == "env") {
        facts.extend(rest.iter().flat_map(|word| assignment(&word.text, std::slice::from_ref(word))));
    }
    let is_wrapped = rest.first().is_some_and(|word| knowledge.is_prefix(&word.text));
    let wrapped = || rest.iter().skip(1).rfind(|word| is_program(word) && !word.text.ends_with(".sif"));
    let program = is_wrapped.then(wrapped).flatten().or(rest.first()).map(|word| word.text.clone());
    // Rose adds the program to the line itself.
    let is_rose_s = matches!(syntax, Syntax::Rose | Syntax::Cylc) && arguments.is_empty();
    let starts_nothing = !is_rose_s && program.is_none() && arguments.iter().all(|word| knowledge.is_query(&word.text));
    if starts_nothing || program.as_deref().is_some_and(|program| knowledge.is_plain_command(program)) {
        return None;
    }
    let mention = Mention { text: launcher.text.clone(), role: Role::Launcher };
    let launch = Launch {
        folder: String::new(),
        launcher: launcher.clone(),
        belongs_to: None,
        is_quoted: false,
        arguments: arguments.to_vec(),
        program,
        container: container.map(|word| file_name(&word.text).to_owned()),
        scheduler: scheduler.or(knowledge.scheduler(&launcher.text)),
        syntax,
    };
    facts.extend(
        [Claim::Mention(mention), Claim::Launch(launch)].map(|claim| Fact::new(claim, launcher.origin.clone())),
    );
    Some(facts)
}

/// The options that `arguments` start with, each with its values.
pub(crate) fn options<'w>(launcher: &Word, mut arguments: &'w [Word]) -> Vec<&'w [Word]> {
    let next = || {
        let taken = read_option(launcher, arguments, &mut Vec::new(), &mut Vec::new())?;
        arguments.split_off(..taken)
    };
    std::iter::from_fn(next).collect()
}

/// Says how many words the option at the start of `rest` takes. `None` where the program begins.
fn read_option(launcher: &Word, rest: &[Word], facts: &mut Vec<Fact>, stronger: &mut Vec<Fact>) -> Option<usize> {
    let knowledge = launchers::all();
    let word = rest.first()?;
    let (name, attached) =
        word.text.split_once('=').map_or((word.text.as_str(), None), |(name, value)| (name, Some(value)));
    let taken = if let Some(option) = knowledge.option(&launcher.text, name) {
        setting_option(option, attached, rest, if option.beats_others { stronger } else { facts })
    } else if name.starts_with('-') {
        let has_value = attached.is_none() && rest.len() > 2 && knowledge.takes_value(name, is_program(&rest[1]));
        1 + usize::from(has_value && !rest[1].text.starts_with('-'))
    } else if word.unresolved && !is_program(word) && rest.get(1).is_some_and(is_option_or_program) {
        facts.push(Fact::new(Claim::Unread(Unread::LauncherOptions(word.text.clone())), word.origin.clone()));
        1
    } else if attached.is_some() && settings::is_relevant(name) {
        // mpirun_rsh takes its variables as plain words.
        facts.extend(assignment(&word.text, &rest[..1]));
        1
    } else if word.text.parse::<u32>().is_ok() {
        1
    } else {
        return None;
    };
    Some(taken.min(rest.len()))
}

fn is_program(word: &Word) -> bool {
    let name = regex!(r"(?i)^\.{1,2}/|\.(exe|x|out|sh|py|sif)$|/bin/|^\$\{?\w*(exe|bin|prog|app|cmd|model)\w*\}?$");
    name.is_match(&word.text)
}

fn is_option_or_program(word: &Word) -> bool {
    word.text.starts_with('-') || word.unresolved || is_program(word)
}

/// Reads the option at the start of `words`, and says how many of them it took.
fn setting_option(option: &LauncherOption, attached: Option<&str>, words: &[Word], facts: &mut Vec<Fact>) -> usize {
    let text = |index: usize| words.get(index).map_or("", |word| word.text.as_str());
    let (argument, length) = attached.map_or((text(1), 2), |attached| (attached, 1));
    let first = |count: usize| &words[..count.min(words.len())];
    let sets = option.sets.as_deref().unwrap_or_default();
    match option.form {
        Form::Parameter => {
            facts.extend(setting(&format!("{sets}{}", text(1)), text(2), Level::Flag, first(3)));
            3
        }
        Form::Variable if argument.contains('=') => {
            facts.extend(assignment(argument, first(length)));
            length
        }
        Form::Variable => {
            facts.extend(setting(text(1), text(2), Level::Forwarded, first(3)));
            3
        }
        Form::Export => {
            let items = if option.splits_at_commas { argument.split(',').collect() } else { vec![argument] };
            if option.splits_at_commas {
                facts.extend(setting(launchers::EXPORT_VARIABLE, argument, Level::Flag, first(length)));
            }
            for item in items {
                facts.extend(assignment(item, first(length)).or_else(|| passed_on(item, first(length))));
            }
            length
        }
        Form::Value => {
            facts.extend(setting(sets, argument, Level::Flag, first(length)));
            length
        }
        Form::Switch => {
            facts.extend(setting(sets, option.value.as_deref().unwrap_or("1"), Level::Flag, first(1)));
            1
        }
    }
}

fn assignment(text: &str, words: &[Word]) -> Option<Fact> {
    let (name, value) = text.split_once('=')?;
    setting(name, value, Level::Forwarded, words)
}

/// `-x NAME` hands on the value that the launcher itself has.
fn passed_on(name: &str, words: &[Word]) -> Option<Fact> {
    let mut fact = setting(name, "", Level::Forwarded, words)?;
    if let Claim::Setting(setting) = &mut fact.claim {
        setting.value = Value::PassedOn;
    }
    Some(fact)
}

fn setting(name: &str, value: &str, level: Level, words: &[Word]) -> Option<Fact> {
    let (first, last) = (words.first()?, words.last()?);
    let value = if last.unresolved { Value::Unresolved(value.to_owned()) } else { Value::Text(value.to_owned()) };
    let setting = Setting { name: name.to_owned(), value, level, words: words.to_vec() };
    settings::is_relevant(name).then(|| Fact::new(Claim::Setting(setting), spanning(&first.origin, &last.origin)))
}

/// One origin for an option and its value, where they stand on one line.
fn spanning(first: &Origin, last: &Origin) -> Origin {
    match (first.span, last.span) {
        (Some(from), Some(to))
            if first.text == last.text && from.start.line == to.start.line && from.start <= to.start =>
        {
            Origin {
                span: Some(Span { start: from.start, end: to.end }),
                mark: first.mark.start..last.mark.end,
                ..first.clone()
            }
        }
        _ => last.clone(),
    }
}
