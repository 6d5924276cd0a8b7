//! The beginning and the end of a reading: whole files, what they leave undone, and the facts that remain.

use indexmap::IndexMap;

use super::Interpreter;
use crate::fact::{Axis, Claim, Fact, Level, Scope, Syntax};
use crate::input::Document;
use crate::scan::shell::recognise;
use crate::scan::shell::syntax::Dialect;
use crate::scan::shell::template::Rendering;
use crate::scan::shell::text::{Doubt, Field, Text};
use crate::scan::shell::variables::{Space, Variable};
use crate::scan::shell::world::{Flow, Shell, Way, World, fingerprint, is_telling};
use crate::scan::{Refusal, signs};

impl<'a> Interpreter<'a, '_> {
    /// Reads what every shell reads before the script.
    pub(in crate::scan::shell) fn start_up(&mut self, files: Vec<&'a Document>) -> Result<(), Refusal> {
        for file in &files {
            self.advance(|this, world| this.run_sourced(file.whole(), world))?;
        }
        // Their functions are for a user to call.
        self.library.functions.values_mut().for_each(|(_, is_called)| *is_called = true);
        self.inherited_from = files;
        Ok(())
    }

    /// Follows the script in each of the forms that its template can take.
    pub(in crate::scan::shell) fn run_renderings(
        &mut self,
        renderings: &[Rendering<'a>],
        are_all: bool,
    ) -> Result<(), Refusal> {
        let starts =
            renderings.iter().flat_map(|rendering| self.worlds.iter().map(move |world| (rendering, world.clone())));
        self.worlds = self.each(starts.collect(), |this, (rendering, mut world)| {
            rendering.conditions.iter().for_each(|condition| world.way.add(condition.clone()));
            world.shell.job = world.shell.job.or(Some(rendering.script));
            this.run_script(rendering.script, world)
        });
        if !are_all {
            self.ledger.left_out_branches();
        }
        self.refusal.take().map_or(Ok(()), Err)
    }

    /// Follows a stretch of a paste. A script that comes after a launch starts afresh.
    pub(in crate::scan::shell) fn run_pasted(
        &mut self,
        renderings: &[Rendering<'a>],
        are_all: bool,
    ) -> Result<(), Refusal> {
        let starts_afresh =
            renderings.iter().any(|rendering| rendering.script.text.starts_with("#!")) && self.launches.len() > 0;
        self.advance(|_, mut world| {
            if starts_afresh {
                world.shell = Shell { scheduler: world.shell.scheduler, ..Shell::default() };
            }
            vec![world]
        })?;
        self.run_renderings(renderings, are_all)
    }

    /// Ends the reading. Where nothing was launched or built, the settings that remain are given at `level`.
    pub(crate) fn finish(mut self, level: Level) -> Vec<Fact> {
        self.follow_what_is_left(level);
        let has_launched = self.launches.len() > 0;
        let has_built = self.worlds.iter().any(|world| world.built.iter().any(|fact| fact.scope.is_some()));
        let mut facts = self.alternatives((!has_launched && !has_built).then_some(level));
        let setting = facts
            .iter()
            .find(|fact| matches!(fact.claim, Claim::Setting(_)) && !has_launched && self.syntax != Syntax::Sh);
        facts.extend(setting.map(|setting| Fact::new(Claim::Syntax(self.syntax), setting.origin.clone())));
        facts.extend(self.launches.into_facts());
        if !has_launched && !has_built && level == Level::Script {
            let is_job = self.worlds.iter().any(|world| world.shell.scheduler.is_some());
            facts.extend(self.ledger.possible_launches(&facts, is_job));
        }
        facts.extend(self.ledger.unaccounted(&facts));
        facts
    }

    /// Ends the reading of a recipe: what it built, and the settings that it leaves to every job.
    pub(crate) fn finish_recipe(mut self) -> Vec<Fact> {
        self.follow_what_is_left(Level::Startup);
        let mut facts = self.alternatives(Some(Level::Startup));
        facts.extend(self.launches.into_facts());
        facts.extend(self.ledger.unaccounted(&facts));
        facts
    }

    fn follow_what_is_left(&mut self, level: Level) {
        self.follow_written_files();
        let worlds = std::mem::take(&mut self.worlds);
        self.worlds = self.each(worlds, Self::run_traps);
        if level == Level::Script && self.launches.len() == 0 {
            self.follow_uncalled_functions();
        }
        if self.refusal.is_some() {
            self.ledger.left_out_branches();
        }
    }

    /// A file that the script writes and never uses is for something else to use.
    pub(super) fn follow_written_files(&mut self) {
        for index in 0..self.worlds.len() {
            let world = World { flow: Flow::On, ..self.worlds[index].clone() };
            for (path, file) in world.files.all(Space::File) {
                let text = Variable::text(file);
                if self.library.used.borrow().contains(&text.symbol())
                    || path.contains("mca-params")
                    || path.ends_with("ucx.conf")
                {
                    continue;
                }
                if let Some(settings) = self.written_environment(&file.elements[0].0, &text) {
                    self.worlds[index].built.extend(settings);
                    continue;
                }
                let known = text.known_parts();
                let is_script = recognise::has_script_header(&known)
                    || signs::find(&known).any(|sign| sign.kind == signs::Kind::Launcher);
                self.ledger.lost_settings(&text);
                if let Some(script) = self.as_commands(&text).filter(|_| is_script) {
                    self.run_child(script, Dialect::Sh, &[], world.clone());
                }
            }
        }
    }

    /// A file that only defines functions is there for another to call them.
    fn follow_uncalled_functions(&mut self) {
        let Some(world) = self.worlds.first().map(|world| World { flow: Flow::On, ..world.clone() }) else { return };
        // The last ones are likely to call those before them.
        for index in (0..self.library.functions.len()).rev() {
            let (function, is_called) = self.library.functions[index].clone();
            if is_called || !signs::occur_in(function.body.at.text) {
                continue;
            }
            let mut world = world.clone();
            world.way.add(format!("{} is called", function.name.text));
            world.way.leaves_defaults = true;
            let arguments = Text::doubtful("$@", function.name, Doubt::Words(self.fresh().of_caller()));
            let after = self.call(&function, &[Field::new(arguments, function.name)], world);
            self.worlds.extend(after);
        }
    }

    /// What each world has built and, given a level, leaves set. Worlds that differ in that are alternatives.
    fn alternatives(&self, level: Option<Level>) -> Vec<Fact> {
        let mut distinct: IndexMap<Vec<u64>, (Way, Vec<Fact>, bool)> = IndexMap::new();
        for world in &self.worlds {
            let remaining = level.map(|level| self.in_force(world, level)).unwrap_or_default();
            let facts: Vec<Fact> = world.built.iter().cloned().chain(remaining).collect();
            let marks = facts.iter().filter(|fact| is_telling(fact)).map(fingerprint).collect();
            let (way, kept, has_exited) =
                distinct.entry(marks).or_insert_with(|| (world.way.clone(), Vec::new(), true));
            way.join(&world.way);
            *has_exited &= world.flow != Flow::On;
            let new: Vec<Fact> = facts.into_iter().filter(|fact| !kept.contains(fact)).collect();
            kept.extend(new);
        }
        // A way that stops early, or builds nothing, is no alternative to one that goes on.
        let builds = |facts: &[Fact]| facts.iter().any(|fact| fact.scope.is_some());
        let any_builds = distinct.values().any(|(_, facts, _)| builds(facts));
        let all_marks: Vec<Vec<u64>> = distinct.keys().cloned().collect();
        distinct.retain(|marks, (_, facts, has_exited)| {
            let is_part_of =
                |other: &Vec<u64>| other.len() > marks.len() && marks.iter().all(|mark| other.contains(mark));
            builds(facts) == any_builds && !((*has_exited || any_builds) && all_marks.iter().any(is_part_of))
        });
        let mut shared = distinct.values().next().map(|(way, ..)| way.clone()).unwrap_or_default();
        distinct.values().for_each(|(way, ..)| shared.join(way));
        let is_single = distinct.len() == 1;
        let mut all = Vec::new();
        for (number, (way, mut facts, _)) in distinct.into_values().enumerate() {
            let own: Vec<&str> =
                way.conditions.iter().filter(|it| !shared.conditions.contains(it)).map(String::as_str).collect();
            let branch =
                if own.is_empty() { format!("way {} through the file", number + 1) } else { own.join(" and ") };
            for fact in facts.iter_mut().filter(|_| !is_single) {
                let file = self.ledger.file().unwrap_or(&fact.origin.path).to_owned();
                let scope = fact.scope.get_or_insert_with(|| Scope::new(Axis::File(file.clone()), file));
                (scope.branch, scope.is_default) = (Some(branch.clone()), !way.leaves_defaults);
            }
            all.extend(facts);
        }
        all
    }
}
