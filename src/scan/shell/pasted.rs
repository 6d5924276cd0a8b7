//! The commands in a paste, read in order as if they were one script.

use regex::{Captures, regex};

use super::syntax::Statement;
use super::{Includes, Interpreter, recognise, sh};
use crate::fact::{Claim, Fact, Level, Syntax};
use crate::input::paste::Section;
use crate::input::{Document, Excerpt};
use crate::scan::Refusal;
use crate::scan::branches::Choices;

/// A log traced with `set -x` can hold any number.
const COMMANDS_LIMIT: usize = 2000;
/// A longer line is a thread or a log that was run together.
const COMMAND_BYTES: usize = 64 << 10;

pub(crate) fn scan<'a>(
    document: &'a Document,
    sections: &[Section<'a>],
    includes: &dyn Includes<'a>,
) -> Result<Vec<Fact>, Refusal> {
    let commands = sections.iter().flat_map(|section| section.command.into_iter().chain(unprompted(&section.lines)));
    let mut statements: Vec<Statement> = Vec::new();
    // Configure lines are left to a reader that copes with prose and wrapped lines.
    for command in commands
        .filter(|command| !command.text.contains("configure") && command.text.len() <= COMMAND_BYTES)
        .take(COMMANDS_LIMIT)
    {
        let unquoted = regex!(r"(?m)^>[> ]*").replace_all(command.text, |quote: &Captures| " ".repeat(quote[0].len()));
        statements.extend(sh::parse_masked(command, &unquoted)?);
    }
    if statements.is_empty() {
        return Ok(Vec::new());
    }
    let mut choices = Choices::default();
    let syntax = if recognise::is_csh(document.text()) { Syntax::Csh } else { Syntax::Sh };
    let mut interpreter = Interpreter::new(includes, &mut choices, syntax).under(recognise::scheduler(document.text()));
    statements.chunks(1).try_for_each(|statement| interpreter.call(statement))?;
    let mut facts = interpreter.finish(Level::Script);
    for fact in &mut facts {
        if let Claim::Launch(launch) = &mut fact.claim {
            launch.is_quoted = true;
        }
    }
    Ok(facts)
}

/// Lines that can only be commands. "mpirun noticed that ..." is not one.
fn unprompted<'a>(lines: &[Excerpt<'a>]) -> Vec<Excerpt<'a>> {
    let mut commands = Vec::new();
    let mut lines = lines.iter().map(|line| line.trim());
    let may_be_command = |line: &Excerpt| {
        ["export ", "setenv ", "unset", "module ", "source ", "mpirun", "mpiexec", "srun ", "limit ", "=\""]
            .iter()
            .any(|word| line.text.contains(word))
    };
    while let Some(line) = lines.find(may_be_command) {
        let command = regex!(
            r#"(?x)^`?(?<command>(?:
                export\ \w+= | setenv\ [A-Z] | unset(?:env)?\ [A-Z] | module\ (?:load|add|unload|purge|swap)\b | source\ [/~$.]
              | ulimit\ -l\ \w | \w+="
              | (?:(?:time|\w+=\S+)\ +)*(?:\S*/)?(?:mpirun|mpiexec|srun)[\w.]*\ +[-$./] )[^`]*)"#
        );
        let Some(found) = command.captures(line.text).and_then(|found| found.name("command")) else { continue };
        let mut command = line.narrow(found.as_str());
        while command.text.ends_with('\\')
            && let Some(next) = lines.next()
        {
            command = command.through(next);
        }
        commands.push(command);
    }
    commands
}
