//! Job scripts, build scripts and start-up files, in sh and csh.

mod commands;
mod csh;
mod directives;
mod flaws;
mod interpreter;
mod modules;
mod parsed;
pub(crate) mod pasted;
mod provision;
pub(crate) mod recognise;
pub(crate) mod sh;
mod snapshot;
pub(crate) mod syntax;
mod text;
mod variables;

use std::rc::Rc;

pub(crate) use interpreter::Interpreter;

use super::Refusal;
use super::branches::explore;
use crate::fact::{Claim, Fact, Level, Syntax};
use crate::input::{Document, Excerpt};

const ROUNDS_PER_LAUNCH: usize = 8;

/// The other files that a script's meaning depends on. The caller does the finding and reading.
pub(crate) trait Includes<'a> {
    /// The file that `from` refers to as `name`, in which unresolved variables stand as written.
    fn sourced(&self, from: &Document, name: &str) -> Option<&'a Document>;

    fn startup_files(&self) -> Vec<&'a Document>;

    /// The file at this path from the folder of `from`, and nowhere else.
    fn beside(&self, from: &Document, path: &str) -> Option<&'a Document>;

    /// The modulefile that `module load name` reads, after `module use` of the folders in `used`.
    fn module(&self, name: &str, used: &[String]) -> Option<&'a Document>;

    /// Holds a document that a scanner drafted, for as long as the others.
    fn keep(&self, document: Document) -> &'a Document;
}

pub(crate) fn scan<'a>(document: &'a Document, includes: &dyn Includes<'a>) -> Result<Vec<Fact>, Refusal> {
    let is_startup = recognise::is_startup_file(document.file_name());
    let startup_files = if is_startup { Vec::new() } else { includes.startup_files() };
    let preludes = startup_files.iter().map(|file| parse(file.whole())).collect::<Result<Vec<_>, _>>()?;
    let statements = parse(document.whole())?;
    let syntax = if recognise::is_csh(document.text()) { Syntax::Csh } else { Syntax::Sh };
    let parsed = Rc::new(parsed::Parsed::default());
    let mut facts = explore(document.name(), |choices| {
        let mut interpreter = Interpreter::new(includes, choices, syntax).under(recognise::scheduler(document.text()));
        interpreter.parsed = Rc::clone(&parsed);
        preludes.iter().try_for_each(|prelude| interpreter.call(prelude))?;
        interpreter.inherited_from.clone_from(&startup_files);
        for variable in directives::variables(document.whole()) {
            let value = text::Text::single(variable.value, text::Certainty::Known);
            interpreter.state.variables.set(variable.name.text, value, variable.at);
            interpreter.state.variables.export(variable.name.text);
        }
        interpreter.run(&statements)?;
        Ok(interpreter.finish(if is_startup { Level::Startup } else { Level::Script }))
    })?;
    if facts.iter().any(|fact| matches!(fact.claim, Claim::Launch(_))) {
        facts.extend(directives::of_launches(document.whole(), &facts));
    }
    if !facts.is_empty() {
        facts.extend(flaws::scan(document));
    }
    Ok(facts)
}

fn parse(source: Excerpt<'_>) -> Result<Vec<syntax::Statement<'_>>, Refusal> {
    if recognise::is_csh(source.text) { csh::parse(source) } else { sh::parse(source) }
}
