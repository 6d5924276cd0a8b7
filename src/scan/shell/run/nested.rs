//! Commands inside commands: functions, `eval`, sourced files, traps, and scripts that get a shell of their own.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexMap;
use regex::regex;

use super::Interpreter;
use super::commands::Call;
use crate::fact::{Claim, Fact, Role, Shortfall, Unread};
use crate::input::{Document, Draft, Excerpt};
use crate::knowledge::shell;
use crate::scan::shell::syntax::{Dialect, Function, Script};
use crate::scan::shell::text::{Field, Place, Symbol, Text, place};
use crate::scan::shell::variables::{Shape, Space, Variable, Variables};
use crate::scan::shell::world::{Flow, Status, World, Worlds};
use crate::scan::shell::{Includes, csh, directives, recognise, sh};

/// Past this many calls of a function inside itself, what changes from call to call counts as unknown.
const KNOWN_RECURSION: usize = 8;

/// The code that has been met, each piece parsed once for all worlds.
#[derive(Default)]
pub(super) struct Library<'a> {
    scripts: HashMap<(Place, Dialect), Rc<Script<'a>>>,
    drafts: RefCell<HashMap<(String, Vec<Place>), &'a Document>>,
    /// By the place of their names, with whether anything has called them.
    pub functions: IndexMap<Place, (Rc<Function<'a>>, bool)>,
    /// The functions that are running, with the variables that each began with.
    calls: Vec<(Place, Variables<'a>)>,
    /// The sourced files and scripts that are running.
    running: Vec<Place>,
    /// The written files that something has read.
    pub used: RefCell<HashSet<Symbol>>,
}

impl<'a> Library<'a> {
    /// The same document for the same draft, so that worlds which make it can be joined.
    pub(super) fn kept(&self, draft: Draft<'a>, like: &Document, includes: &dyn Includes<'a>) -> &'a Document {
        let key = (draft.text().to_owned(), draft.sources().map(place).collect());
        self.drafts.borrow_mut().entry(key).or_insert_with(|| includes.keep(draft.into_document(like)))
    }
}

impl<'a> Interpreter<'a, '_> {
    /// Follows `body` one level further in, unless that is too deep.
    pub(super) fn deeper(
        &mut self,
        at: Excerpt<'a>,
        world: World<'a>,
        body: impl FnOnce(&mut Self, World<'a>) -> Worlds<'a>,
    ) -> Worlds<'a> {
        if self.position.depth > super::DEPTH_LIMIT {
            self.ledger.fell_short(Shortfall::Commands, at);
            return vec![world.with_status(Status::Unknown)];
        }
        self.position.depth += 1;
        let worlds = body(self, world);
        self.position.depth -= 1;
        worlds
    }

    pub(super) fn run_excerpt(&mut self, source: Excerpt<'a>, dialect: Dialect, world: World<'a>) -> Worlds<'a> {
        let key = (place(source), dialect);
        if !self.library.scripts.contains_key(&key) {
            self.spend(source.text.len());
            match if dialect == Dialect::Csh { csh::parse(source) } else { sh::parse(source) } {
                Ok(script) => {
                    self.ledger.parsed(&script);
                    self.library.scripts.insert(key, Rc::new(script));
                }
                Err(refusal) => self.refusal = Some(refusal),
            }
        }
        let Some(script) = self.library.scripts.get(&key).cloned() else { return Vec::new() };
        let mut worlds = self.deeper(source, world, |this, world| this.run(&script.statements, vec![world]));
        // The label is inside some block, or nowhere.
        for world in worlds.iter_mut().filter(|world| matches!(world.flow, Flow::Goto(_)) && source.text.contains('\n'))
        {
            self.ledger.lost_names(&Text::written(source));
            world.flow = Flow::Exit;
        }
        worlds
    }

    /// Text as a document, in which `unknown` gives what stands for each unknown piece.
    pub(super) fn drafted(&self, text: &Text<'a>, unknown: fn(&str) -> String) -> Option<&'a Document> {
        self.library.used.borrow_mut().insert(text.symbol());
        Some(self.library.kept(text.draft(unknown), text.site()?.document, self.includes))
    }

    /// Text as commands, whose unknown pieces stay unknown even inside single quotes.
    pub(super) fn as_commands(&self, text: &Text<'a>) -> Option<Excerpt<'a>> {
        let placeholder =
            |name: &str| format!("{{{{${}}}}}", regex!(r"\w+").find(name).map_or("", |name| name.as_str()));
        self.drafted(text, placeholder).map(Document::whole)
    }

    pub(super) fn run_text(&mut self, text: &Text<'a>, world: World<'a>) -> Worlds<'a> {
        match self.as_commands(text).filter(|_| !text.is_wholly_unknown()) {
            Some(commands) => self.run_excerpt(commands, world.shell.dialect, world),
            None => vec![world.with_status(Status::Unknown)],
        }
    }

    /// A trap may run at any time. It is followed once, when its shell ends.
    pub(super) fn run_traps(&mut self, mut world: World<'a>) -> Worlds<'a> {
        let actions: Vec<Text> = world.shell.variables.all(Space::Trap).map(|(_, action)| action.text()).collect();
        for action in actions {
            let inside = World { flow: Flow::On, ..world.clone() };
            self.subshell(inside, |this, inside| this.run_text(&action, inside));
            world.status = Status::Unknown;
        }
        vec![world]
    }

    pub(super) fn define(&mut self, function: &Rc<Function<'a>>, mut world: World<'a>) -> Worlds<'a> {
        let name = function.name;
        self.ledger.followed(name);
        self.library.functions.entry(place(name)).or_insert_with(|| (Rc::clone(function), false));
        world.shell.variables.set(Space::Function, name.text, Variable::empty(Shape::Scalar, name));
        vec![world.with_status(true)]
    }

    pub(super) fn function(&self, name: &str, world: &World<'a>) -> Option<Rc<Function<'a>>> {
        let defined = world.shell.variables.get(Space::Function, name)?;
        self.library.functions.get(&place(defined.at)).map(|(function, _)| Rc::clone(function))
    }

    pub(super) fn is_in_function(&self) -> bool {
        !self.library.calls.is_empty()
    }

    pub(super) fn call(
        &mut self,
        function: &Function<'a>,
        arguments: &[Field<'a>],
        mut world: World<'a>,
    ) -> Worlds<'a> {
        let own = place(function.name);
        self.library.functions.entry(own).and_modify(|(_, is_called)| *is_called = true);
        let outer_arguments = world.shell.variables.get(Space::Variable, "@").cloned();
        let outer_hidden = std::mem::take(&mut world.shell.hidden);
        world.shell.variables.set(
            Space::Variable,
            "@",
            Variable::list(arguments.iter().map(Field::element), function.name),
        );
        let mut worlds = if self.shows_nothing_new(own, &mut world.shell.variables) {
            vec![world.with_status(Status::Unknown)]
        } else {
            self.library.calls.push((own, world.shell.variables.clone()));
            let worlds = self.until_return(world, |this, world| this.statement(&function.body, world));
            self.library.calls.pop();
            worlds
        };
        for world in &mut worlds {
            let hidden = std::mem::replace(&mut world.shell.hidden, Rc::clone(&outer_hidden));
            hidden.iter().for_each(|(name, old)| world.shell.variables.put(Space::Variable, name, old.clone()));
            world.shell.variables.put(Space::Variable, "@", outer_arguments.clone());
        }
        worlds
    }

    /// Deep in a recursion, makes the variables stand for those of the call before too.
    fn shows_nothing_new(&mut self, function: Place, variables: &mut Variables<'a>) -> bool {
        let earlier: Vec<&Variables> =
            self.library.calls.iter().filter(|(own, _)| *own == function).map(|(_, began)| began).collect();
        let is_deep = earlier.len() >= KNOWN_RECURSION || self.steps() > super::EXACT_STEPS;
        let Some(mut joined) =
            earlier.last().filter(|last| is_deep && last.essence() == variables.essence()).map(|&last| last.clone())
        else {
            return false;
        };
        let is_vaguer = joined.absorb(variables, || self.fresh());
        *variables = joined;
        !is_vaguer
    }

    fn until_return(&mut self, world: World<'a>, body: impl FnOnce(&mut Self, World<'a>) -> Worlds<'a>) -> Worlds<'a> {
        let outside = self.position;
        (self.position.can_return, self.position.loops) = (true, 0);
        let mut worlds = body(self, world);
        self.position = outside;
        worlds.iter_mut().filter(|world| world.flow == Flow::Return).for_each(|world| world.flow = Flow::On);
        self.merged(worlds, true)
    }

    /// The file that a command names: one that the script wrote, or one among the evidence.
    pub(super) fn named_script(&self, name: &Field<'a>, world: &World<'a>) -> Option<Excerpt<'a>> {
        if let Some(written) = world.written(&name.value).map(Variable::text) {
            return self.as_commands(&written).filter(|_| !written.is_wholly_unknown());
        }
        // `$(dirname $0)/env.sh` and `$SLURM_SUBMIT_DIR/env.sh` are beside the script.
        let in_unknown_folder = || {
            name.value
                .0
                .first()
                .filter(|piece| piece.is_unknown())
                .and(Some(name.value.after(name.value.0[0].text.len())))
        };
        let beside = || self.includes.beside(name.at.document, in_unknown_folder()?.resolved()?.strip_prefix('/')?);
        self.includes.sourced(name.at.document, &name.text).or_else(beside).map(Document::whole)
    }

    pub(super) fn source(&mut self, call: Call<'_, 'a>, mut world: World<'a>) -> Worlds<'a> {
        let Some(name) = call.operands().next() else { return vec![world] };
        world.shell.context.push(Fact::mention(&name.text, Role::Path, name.at.origin()));
        let from_input = world.input().filter(|_| name.text == "/dev/stdin").and_then(|input| self.as_commands(&input));
        let Some(file) = from_input.or_else(|| self.named_script(name, &world)) else {
            let is_initialiser = shell::all().initialisers.matches(&name.text);
            let unread = if is_initialiser { Unread::Initialiser } else { Unread::SourcedFile };
            world.shell.context.push(Fact::new(Claim::Unread(unread(name.text.clone())), name.at.origin()));
            return vec![world.with_status(Status::Unknown)];
        };
        if self.inherited_from.iter().any(|read| std::ptr::eq(*read, file.document)) {
            return vec![world.with_status(Status::Unknown)];
        }
        let arguments = &call.arguments()[1..];
        let outer_arguments = world.shell.variables.get(Space::Variable, "@").cloned();
        if !arguments.is_empty() {
            world.shell.variables.set(
                Space::Variable,
                "@",
                Variable::list(arguments.iter().map(Field::element), call.at),
            );
        }
        let mut worlds = self.run_sourced(file, world);
        for world in worlds.iter_mut().filter(|_| !arguments.is_empty()) {
            world.shell.variables.put(Space::Variable, "@", outer_arguments.clone());
        }
        worlds
    }

    pub(super) fn run_sourced(&mut self, file: Excerpt<'a>, world: World<'a>) -> Worlds<'a> {
        let outside = world.shell.dialect;
        let dialect = recognise::dialect(file.text).unwrap_or(outside);
        let mut worlds = self.run_file(file, world, |this, mut world| {
            world.shell.dialect = dialect;
            this.until_return(world, |this, world| this.run_excerpt(file, dialect, world))
        });
        for world in &mut worlds {
            world.shell.dialect = outside;
            // In csh, `exit` ends only the sourced file.
            if dialect == Dialect::Csh {
                world.flow = Flow::On;
            }
        }
        worlds
    }

    /// A job that submits itself again, or a file that sources itself, is followed once more and no further.
    fn run_file(
        &mut self,
        file: Excerpt<'a>,
        world: World<'a>,
        body: impl FnOnce(&mut Self, World<'a>) -> Worlds<'a>,
    ) -> Worlds<'a> {
        if self.library.running.iter().filter(|running| **running == place(file)).count() >= 2 {
            return vec![world.with_status(Status::Unknown)];
        }
        self.library.running.push(place(file));
        let worlds = body(self, world);
        self.library.running.pop();
        worlds
    }

    /// Follows a script in a new shell, which has only what is exported.
    pub(super) fn run_child(
        &mut self,
        script: Excerpt<'a>,
        dialect: Dialect,
        arguments: &[Field<'a>],
        world: World<'a>,
    ) -> Worlds<'a> {
        self.subshell(world, |this, mut world| {
            let variables = &mut world.shell.variables;
            this.spend(4 * variables.len());
            let own = variables
                .all(Space::Variable)
                .chain(variables.all(Space::Csh))
                .filter(|(_, it)| !it.exported && it.shape != Shape::Unset);
            let own: Vec<_> = own.map(|(name, variable)| (name.to_owned(), variable.at)).collect();
            variables.retain(|_, variable| variable.exported || variable.shape == Shape::Unset);
            for (name, at) in own.into_iter().filter(|(name, _)| name != "IFS") {
                if variables.get(Space::Variable, &name).is_none() {
                    variables.set(Space::Variable, &name, Variable::empty(Shape::List, at));
                }
            }
            variables.set(Space::Variable, "@", Variable::list(arguments.iter().map(Field::element), script));
            (world.shell.dialect, world.shell.exports_all) = (dialect, false);
            (this.position.loops, this.position.can_return) = (0, false);
            this.run_file(script, world, |this, world| this.run_script(script, world))
        })
    }

    /// Follows a whole script, in the shell and under the scheduler that its first lines ask for.
    pub(super) fn run_script(&mut self, script: Excerpt<'a>, mut world: World<'a>) -> Worlds<'a> {
        let shell = &mut world.shell;
        shell.dialect = recognise::dialect(script.text).unwrap_or(shell.dialect);
        if let Some(shebang) = script.text.trim_start().lines().next().filter(|line| line.starts_with("#!")) {
            shell.ignores_aliases = shebang.contains("bash") && !shebang.contains(" -i");
        }
        if let Some(scheduler) = recognise::scheduler(script.text) {
            (shell.scheduler, shell.job) = (Some(scheduler), Some(script));
        }
        for variable in directives::variables(script) {
            let value = Variable::scalar(Text::written(variable.value), variable.at);
            world.assign(Space::Variable, variable.name.text, value.exported());
        }
        self.run_excerpt(script, world.shell.dialect, world)
    }
}
