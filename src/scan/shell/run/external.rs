//! Programs. Most are not known, and then the question is whether one starts a launch or is handed a setting.

use std::rc::Rc;

use regex::regex;

use super::Interpreter;
use super::commands::{Call, joined};
use crate::fact::{Fact, Role, Word};
use crate::input::{Excerpt, file_name};
use crate::knowledge::{launchers, settings, shell};
use crate::scan::shell::expand::split;
use crate::scan::shell::syntax::Dialect;
use crate::scan::shell::text::{Field, Quoting, Symbol, Text, is_name};
use crate::scan::shell::variables::{Shape, Space, Variable};
use crate::scan::shell::world::{Status, World, Worlds};
use crate::scan::shell::{directives, recognise};
use crate::scan::{configure, launch, signs};

/// Whether the text holds a launcher with something after it that a sentence would not have.
fn holds_a_launch(text: &str) -> bool {
    let is_followed =
        |sign: &signs::Sign| regex!(r"^[ \t]+(?:[-./$_\\]|\S+\.(?:exe|x)\b)").is_match(&text[sign.bytes.end..]);
    signs::find(text).any(|sign| sign.kind == signs::Kind::Launcher && is_followed(&sign))
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn external(&mut self, call: Call<'_, 'a>, mut world: World<'a>) -> Worlds<'a> {
        let (known, name) = (shell::all(), call.name());
        if launchers::all().is_launcher(&call.fields[0].text) {
            return self.launch(&[], call, world);
        }
        if known.shells.matches(name) {
            return self.shell(call, world);
        }
        if let Some(submission) = directives::submitted(&call.words()) {
            return self.submit(call, &submission, world);
        }
        if configure::is_script(name) {
            self.configure(call.fields, &mut world);
        } else if launchers::all().is_wrapper(name) {
            world.shell.context.push(Fact::mention(&call.fields[0].text, Role::Wrapper, call.fields[0].at.origin()));
        } else if known.filters.matches(name) || name == "printf" {
            let files = call.operands().filter_map(|name| world.written(&name.value)).map(Variable::text);
            let edits_a_file = call.has_option('i');
            for text in files
                .chain(world.input())
                .chain([joined(call.arguments())])
                .filter(|_| world.is_heard() || edits_a_file)
            {
                self.ledger.lost(&text);
            }
        } else if let Some(script) = self.runnable(&call.fields[0], &world) {
            return self.run_child(script, Dialect::Sh, call.arguments(), world);
        } else if !known.inert.matches(name) {
            return self.unknown_command(call, world);
        }
        vec![self.after_program(call, world)]
    }

    /// It may have printed anything, made or removed files, and failed.
    pub(super) fn after_program(&mut self, call: Call<'_, 'a>, mut world: World<'a>) -> World<'a> {
        let mut output = self.unknown(call.at);
        if shell::all().steady.matches(call.name()) {
            let symbol = Symbol::of((joined(call.fields).key(), world.input().map(|input| input.key())));
            output = Text::unknown(output.joined(), call.at, symbol);
        }
        output.glue("\n");
        self.print(output, call.at, &mut world);
        if world.assumptions.has_files() {
            Rc::make_mut(&mut world.assumptions).forget_files();
        }
        World { status: Status::Unknown, status_symbol: self.fresh(), ..world }
    }

    /// The shell script that a command's name stands for, if it can be read.
    pub(super) fn runnable(&self, name: &Field<'a>, world: &World<'a>) -> Option<Excerpt<'a>> {
        let is_script_s_name = shell::all().scripts.matches(file_name(&name.text));
        let may_be_script = is_script_s_name || (name.text.contains('/') && !file_name(&name.text).contains('.'));
        let script =
            (may_be_script || world.written(&name.value).is_some()).then(|| self.named_script(name, world))??;
        let has_other_shebang = script.text.starts_with("#!") && !recognise::has_script_header(script.text);
        if has_other_shebang && script.document.is_drafted() {
            self.library.used.borrow_mut().remove(&world.written(&name.value)?.text().symbol());
        }
        (!has_other_shebang
            && (is_script_s_name || script.document.is_drafted() || recognise::has_script_header(script.text)))
        .then_some(script)
    }

    /// `bash -c TEXT`, `bash FILE`, or a shell that reads its input.
    fn shell(&mut self, call: Call<'_, 'a>, world: World<'a>) -> Worlds<'a> {
        let dialect = if call.name().ends_with("csh") { Dialect::Csh } else { Dialect::Sh };
        let is_operand =
            |pair: &[Field]| !pair[1].text.starts_with(['-', '+']) && !regex!(r"^[-+]\w*o$").is_match(&pair[0].text);
        let operands = call.fields.windows(2).position(is_operand).map_or(&[][..], |start| &call.arguments()[start..]);
        let has_text =
            call.fields[..call.fields.len() - operands.len()].iter().any(|it| regex!(r"^-\w*c").is_match(&it.text));
        let (script, arguments) = match operands {
            [text, rest @ ..] if has_text => (self.as_commands(&text.value), rest.get(1..).unwrap_or_default()),
            [name, ..] if configure::is_script(&name.text) => {
                return self.external(Call { fields: operands, ..call }, world);
            }
            [name, rest @ ..] if !call.has_option('s') => (self.named_script(name, &world), rest),
            _ => (world.input().and_then(|input| self.as_commands(&input)), operands),
        };
        match script {
            Some(script) => self.fed(
                Some(Variable::scalar(Text::default(), call.at)).filter(|_| operands.is_empty()),
                world,
                |this, world| this.run_child(script, dialect, arguments, world),
            ),
            None if operands.is_empty() => vec![self.after_program(call, world)],
            None => self.unknown_command(Call { fields: operands, ..call }, world),
        }
    }

    /// `sbatch` and its kin.
    fn submit(&mut self, call: Call<'_, 'a>, submission: &directives::Submission, world: World<'a>) -> Worlds<'a> {
        let variable = |(index, name, value): &(usize, std::ops::Range<usize>, std::ops::Range<usize>)| {
            let field = &call.fields[*index];
            (field.text[name.clone()].to_owned(), Variable::scalar(field.value.slice(value.clone()), field.at))
        };
        let wrapped = call.fields.windows(2).find_map(|pair| match pair[1].text.strip_prefix("--wrap=") {
            Some(_) => Some(pair[1].value.after("--wrap=".len())),
            None => (pair[0].text == "--wrap").then(|| pair[1].value.clone()),
        });
        let variables = submission.variables.iter().map(variable).collect();
        let worlds = self.subshell(world, |this, mut world| {
            world.shell.scheduler = submission.scheduler.or(world.shell.scheduler);
            this.with_environment(variables, world, |this, world| {
                let text = wrapped.or_else(|| world.input().filter(|_| submission.script.is_none()));
                let named = || submission.script.and_then(|start| this.named_script(&call.fields[start], &world));
                let script = text.as_ref().map_or_else(named, |text| this.as_commands(text));
                let arguments =
                    submission.script.filter(|_| text.is_none()).map_or(&[][..], |start| &call.fields[start + 1..]);
                match (script, submission.script) {
                    (Some(script), _) => {
                        this.fed(Some(Variable::scalar(Text::default(), call.at)), world, |this, world| {
                            this.run_child(script, Dialect::Sh, arguments, world)
                        })
                    }
                    (None, Some(start)) => {
                        this.deeper(call.at, world, |this, world| this.external(call.from(start), world))
                    }
                    (None, None) => this.unknown_program(call, world),
                }
            })
        });
        // The submission's own status and output say nothing of the job's.
        worlds.into_iter().map(|world| self.after_program(call, world)).collect()
    }

    fn unknown_command(&mut self, call: Call<'_, 'a>, world: World<'a>) -> Worlds<'a> {
        if call.fields[0].value.is_unknown() {
            let called = self.call_any_function(call, &world);
            if !called.is_empty() {
                return [self.unknown_program(call, world), called].concat();
            }
        }
        if let Some(start) = (1..call.fields.len()).find(|&start| self.starts_work(call, start, &world)) {
            return self.run_behind(call, start, world);
        }
        // As for `ssh node "mpirun ..."`.
        let texts = call
            .arguments()
            .iter()
            .map(|field| field.assignment_to_option().unwrap_or_else(|| field.value.clone()))
            .chain(world.input());
        let scripts: Vec<Excerpt> = texts
            .filter(|text| holds_a_launch(&text.known_parts()))
            .filter_map(|text| self.as_commands(&text))
            .collect();
        if scripts.is_empty() {
            return self.unknown_program(call, world);
        }
        let worlds = self.each(scripts, |this, script| {
            let nothing = Some(Variable::scalar(Text::default(), call.at));
            this.fed(nothing, world.clone(), |this, world| this.run_child(script, Dialect::Sh, &[], world))
        });
        worlds.into_iter().map(|world| self.after_program(call, world)).collect()
    }

    /// `run_$mode` may be any function whose name fits.
    fn call_any_function(&mut self, call: Call<'_, 'a>, world: &World<'a>) -> Worlds<'a> {
        let name = &call.fields[0].value;
        let pattern: String = name.0.iter().map(|piece| if piece.is_unknown() { "*" } else { &piece.text }).collect();
        // A variable alone is nearly always a program, unless it is the script's own argument.
        let is_argument = name.symbol().is_from_caller
            && regex!(r"^\$\{?[@*\d]|(?i)cmd|func|action|mode|step").is_match(&call.fields[0].text);
        if name.is_wholly_unknown() && (!is_argument || self.is_in_function()) {
            return Vec::new();
        }
        let pattern = wildmatch::WildMatch::new(&pattern);
        let names =
            world.shell.variables.all(Space::Function).map(|(name, _)| name).filter(|name| pattern.matches(name));
        let functions: Vec<_> = names.filter_map(|name| self.function(name, world)).collect();
        self.each(functions, |this, function| {
            let mut world = world.clone();
            world.way.add(format!("{} is {}", call.fields[0].text, function.name.text));
            this.call(&function, call.arguments(), world)
        })
    }

    fn starts_work(&self, call: Call<'_, 'a>, start: usize, world: &World<'a>) -> bool {
        let (field, rest) = (&call.fields[start], call.from(start));
        let is_prefix = launchers::all().is_prefix(call.name()) || call.name() == "xargs";
        if field.text.contains([' ', '=']) && !field.value.is_unknown() {
            return false;
        }
        if launchers::all().is_launcher(&field.text) {
            let line = format!("mpirun {}", rest.words()[1..].join(" "));
            return is_prefix || holds_a_launch(&line);
        }
        let is_runner = shell::all().shells.matches(rest.name())
            || directives::submitted(&rest.words()[..rest.fields.len().min(2)]).is_some();
        let is_written = world.written(&field.value).is_some_and(|file| holds_a_launch(&file.text().known_parts()));
        let is_script = is_prefix && (configure::is_script(&field.text) || self.runnable(field, world).is_some());
        (is_runner && (is_prefix || rest.fields.len() > 1 || world.input().is_some()))
            || is_written
            || is_script
            || self.function(&field.text, world).is_some()
    }

    /// Follows the command that starts at `start`, with what the words before it do to the environment.
    fn run_behind(&mut self, call: Call<'_, 'a>, start: usize, world: World<'a>) -> Worlds<'a> {
        let before = &call.fields[..start];
        let mut variables = Vec::new();
        // What a container runtime is told to set, the reader of launch lines applies.
        let is_launch = launchers::all().is_launcher(&call.fields[start].text)
            && self.function(&call.fields[start].text, &world).is_none();
        let container = before.iter().position(|field| is_launch && launchers::all().is_container(&field.text));
        self.ledger.lost_variables(&joined(&before[container.unwrap_or(start)..]));
        for pair in before[..container.unwrap_or(start)].windows(2) {
            if file_name(&pair[0].text) == "env" && matches!(pair[1].text.as_str(), "-i" | "-") {
                let set = world.shell.variables.all(Space::Variable).filter(|(name, _)| settings::is_relevant(name));
                variables.extend(set.map(|(name, _)| (name.to_owned(), Variable::empty(Shape::Unset, pair[1].at))));
            } else if pair[0].text == "-u" && is_name(&pair[1].text) {
                variables.push((pair[1].text.clone(), Variable::empty(Shape::Unset, pair[1].at)));
            } else if let Some(variable) = pair[1].variable() {
                variables.push(variable);
            } else {
                self.ledger.lost_settings(&pair[1].element());
            }
        }
        let worlds = self.with_environment(variables, world, |this, world| {
            this.deeper(call.at, world, |this, world| {
                if before.iter().any(|field| matches!(file_name(&field.text), "xargs" | "parallel")) {
                    return this.run_with_more_words(call.from(start), world);
                }
                match is_launch {
                    true => this.launch(before, call.from(start), world),
                    false => this.subshell(world, |this, world| this.execute(call.from(start), world)),
                }
            })
        });
        worlds.into_iter().map(|world| world.with_status(Status::Unknown)).collect()
    }

    /// `xargs` puts its input among the command's words, in places that are not followed.
    fn run_with_more_words(&mut self, call: Call<'_, 'a>, world: World<'a>) -> Worlds<'a> {
        self.ledger.lost(&world.input().unwrap_or_default());
        self.subshell(world, |this, world| this.execute(call, world))
    }

    /// Nothing on its line starts a launch that the doctor knows. But it may be a launcher or a wrapper itself.
    fn unknown_program(&mut self, call: Call<'_, 'a>, world: World<'a>) -> Worlds<'a> {
        if self.started_as_rank(call, &world) {
            return vec![self.after_program(call, world)];
        }
        let mut words = Vec::new();
        for field in call.arguments() {
            let value = field.assignment_to_option().unwrap_or_else(|| field.element());
            let parts = split(&value.with_quoting(Quoting::Expanded), " \t\n", usize::MAX);
            words.extend(parts.into_iter().map(|part| Field::new(part.clone(), part.site().unwrap_or(field.at))));
        }
        let is_of_a_launcher = |field: &Field| {
            launch::is_setting_option(&field.text) || (field.text == "-np" && call.fields[0].value.is_unknown())
        };
        if let Some(first) = words.iter().position(is_of_a_launcher) {
            words[..first].iter().for_each(|word| self.ledger.lost_settings(&word.element()));
            let line = [&call.fields[..1], &words[first..]].concat();
            return self.launch(&[], Call { fields: &line, ..call }, world);
        }
        self.ledger.lost(&joined(call.arguments()));
        self.ledger.lost_settings(&world.input().unwrap_or_default());
        self.ledger.note(launch::asks_for_fabric(&call.fields.iter().map(Field::word).collect::<Vec<Word>>()));
        self.ledger.unknown_command(&call.fields[0]);
        let exported =
            world.shell.variables.all(Space::Variable).filter(|(_, it)| it.exported && it.shape == Shape::Scalar);
        for (name, variable) in exported {
            if !self.is_inherited(variable) {
                self.ledger.handed_on(name, variable);
            }
        }
        self.spend(world.shell.variables.len());
        vec![self.after_program(call, world)]
    }
}
