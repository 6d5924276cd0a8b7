//! The facts that hold at a launch, or at the end of a script that launches nothing.

use super::interpreter::Interpreter;
use super::modules::Module;
use super::text::{Certainty, Field};
use crate::fact::{Axis, Claim, Fact, Level, Mention, Origin, Role, Scope, Setting, Syntax, Value, Word};
use crate::knowledge::settings;
use crate::scan::launch;

impl<'a> Interpreter<'a, '_> {
    /// `before` are the commands that wrap the launcher; `on_line` the assignments among and before them.
    pub(super) fn launch(&mut self, before: &[Field<'a>], line: &[Field<'a>], on_line: &[Word]) {
        let mut facts = self.in_force(Level::Script);
        for fact in &mut facts {
            if let Claim::Setting(setting) = &mut fact.claim {
                setting.words.extend(on_line.iter().find(|word| word.origin == fact.origin).cloned());
            }
        }
        let words = |fields: &[Field]| fields.iter().map(Field::word).collect::<Vec<_>>();
        let file = |name: &str| self.includes.sourced(line[0].at.document, name);
        facts.extend(launch::named_by_settings(&facts, &file));
        for launched in launch::scan(&words(before), &words(line), self.scheduler, self.syntax, &file) {
            self.launched(line, [facts.clone(), launched].concat());
        }
    }

    fn launched(&mut self, line: &[Field<'a>], facts: Vec<Fact>) {
        let scope = Scope::new(Axis::Launch, line[0].at.origin().to_string());
        // A loop or a function passes one launch line many times, mostly with the same settings.
        let Origin { path, span, .. } = line[0].at.origin();
        let round = *self.rounds.entry((path, span)).and_modify(|round| *round += 1).or_default();
        let scope =
            if round == 0 { scope } else { Scope { name: format!("{} (call {})", scope.name, round + 1), ..scope } };
        if round < super::ROUNDS_PER_LAUNCH {
            self.facts.extend(facts.into_iter().map(|fact| fact.within(Some(&scope))));
        }
    }

    /// Ends the reading. Where nothing was launched or built, the settings that remain are given at `level`.
    pub(crate) fn finish(mut self, level: Level) -> Vec<Fact> {
        if self.facts.iter().all(|fact| fact.scope.is_none()) {
            let remaining = self.in_force(level);
            let setting =
                remaining.iter().find(|fact| matches!(fact.claim, Claim::Setting(_)) && self.syntax != Syntax::Sh);
            self.facts.extend(setting.map(|setting| Fact::new(Claim::Syntax(self.syntax), setting.origin.clone())));
            self.facts.extend(remaining);
        }
        self.facts
    }

    pub(super) fn in_force(&self, level: Level) -> Vec<Fact> {
        let mut facts = self.state.context.clone();
        facts.extend(self.state.modules.iter().flat_map(Module::facts));
        for (name, variable) in self.state.variables.iter().filter(|(_, variable)| variable.exported) {
            let value = match &variable.value {
                None => Value::Unset,
                Some(text) if text.certainty() == Certainty::Unresolved => Value::Unresolved(text.joined()),
                Some(text) => Value::Text(text.joined()),
            };
            if let Value::Text(text) | Value::Unresolved(text) = &value
                && settings::names_folders(name)
            {
                let folders = text.split(':').filter(|folder| folder.contains('/'));
                let mention = |folder: &str| Claim::Mention(Mention { text: folder.to_owned(), role: Role::Path });
                facts.extend(folders.map(|folder| Fact::new(mention(folder), variable.at.origin())));
            }
            let is_inherited = self.inherited_from.iter().any(|startup| std::ptr::eq(*startup, variable.at.document));
            if (settings::is_relevant(name) || settings::steers_loader(name)) && !is_inherited {
                let is_from_module = self.state.modules.iter().any(|module| module.has_set(variable));
                let level = if is_from_module { level.min(Level::Inherited) } else { level };
                let setting = Setting { name: name.clone(), value, level, words: Vec::new() };
                facts.push(Fact::new(Claim::Setting(setting), variable.at.origin()));
            }
        }
        facts
    }
}
