//! The builtins that change the shell's own state.

use std::rc::Rc;

use regex::regex;

use super::Interpreter;
use super::commands::{Call, joined};
use crate::fact::{Claim, Fact, Limit, Memlock, Seen};
use crate::scan::configure;
use crate::scan::shell::syntax::Dialect;
use crate::scan::shell::text::{Doubt, Field, Text, is_name};
use crate::scan::shell::variables::{Shape, Space, Variable};
use crate::scan::shell::world::{Flow, Status, World};

impl<'a> Interpreter<'a, '_> {
    /// `None` if the command is none of them.
    pub(super) fn builtin(&mut self, call: Call<'_, 'a>, world: &mut World<'a>) -> Option<Status> {
        let first = call.operands().next();
        let count = first.map_or(Some(1), |field| field.text.parse::<usize>().ok());
        match call.name() {
            ":" | "true" => {}
            "false" => return Some(false.into()),
            "export" | "declare" | "typeset" | "local" | "readonly" => self.declare(call, world),
            "setenv" => {
                let value = call.fields.get(2).map(|field| field.value.clone()).unwrap_or_default();
                world.assign(Space::Variable, &first?.text, Variable::scalar(value, call.at).exported());
                self.check_name(call, first?);
            }
            "unset" | "unsetenv" => call.operands().for_each(|name| unset(call, name, world)),
            "set" => set(call, world),
            "shift" => return Some(self.shift(call, count, world)),
            "getopts" => return Some(self.next_option(call, world)),
            "alias" | "unalias" => alias(call, world),
            "shopt" => world.shell.ignores_aliases &= !call.words().contains(&"expand_aliases"),
            "trap" => trap(call, world),
            "cd" | "pushd" | "chdir" | "popd" => {
                world.shell.folder =
                    configure::joined(&world.shell.folder, first.map_or("$OLDPWD", |folder| &folder.text));
                return Some(Status::Unknown);
            }
            "ulimit" | "limit" | "unlimit" => {
                world.shell.context.extend(memlock_request(call));
                return Some(Status::Unknown);
            }
            // Outside a function or a loop, a shell complains of these and goes on.
            "return" if !self.position.can_return => {}
            "break" | "continue" if self.position.loops == 0 => {}
            "break" => world.flow = Flow::Break(count.unwrap_or(1).clamp(1, self.position.loops)),
            "continue" => world.flow = Flow::Continue(count.unwrap_or(1).clamp(1, self.position.loops)),
            "breaksw" => world.flow = Flow::LeaveSwitch,
            "goto" => {
                world.flow =
                    Flow::Goto(Some(first?).filter(|label| label.value.is_sure()).map(|label| label.text.clone()))
            }
            "exit" | "return" => {
                world.flow = if call.name() == "exit" { Flow::Exit } else { Flow::Return };
                let code = |field: &Field| {
                    field.text.parse().ok().filter(|_| field.value.is_sure()).map_or(Status::Unknown, Status::Code)
                };
                return Some(call.arguments().first().map_or(world.status, code));
            }
            _ => return None,
        }
        Some(true.into())
    }

    fn declare(&mut self, call: Call<'_, 'a>, world: &mut World<'a>) {
        let is_export = call.name() == "export";
        if call.has_option('f') || call.has_option('F') || call.has_option('p') {
            for name in call.operands().filter(|_| is_export) {
                let function = world.shell.variables.get(Space::Function, &name.text).cloned();
                world.shell.variables.put(Space::Function, &name.text, function.map(Variable::exported));
            }
            return;
        }
        let takes_export_away = (is_export && call.has_option('n')) || call.words().contains(&"+x");
        let exports = (is_export || call.has_option('x')) && !takes_export_away;
        let is_local = !is_export && call.name() != "readonly" && !call.has_option('g') && self.is_in_function();
        let written = call.operands().filter_map(Field::variable).chain(call.declared.iter().cloned());
        let mut variables: Vec<(String, Option<Variable>)> =
            written.map(|(name, variable)| (name, Some(variable))).collect();
        for operand in call.operands().filter(|operand| operand.assignment().is_none() && operand.text != "+x") {
            if is_name(&operand.text) {
                variables.push((operand.text.clone(), None));
            }
            self.check_name(call, operand);
        }
        for (name, given) in variables {
            let old = world.shell.variables.get(Space::Variable, &name).cloned();
            if is_local && world.shell.hidden.iter().all(|(hidden, _)| *hidden != name) {
                Rc::make_mut(&mut world.shell.hidden).push((name.clone(), old.clone()));
            }
            let mut variable = match (given, old) {
                (Some(given), _) if call.has_option('i') || (call.has_option('n') && !is_export) => {
                    self.converted(call, given)
                }
                (Some(given), _) => given,
                (None, _) if call.has_option('A') => Variable::empty(Shape::Map, call.at),
                (None, Some(old)) if !is_local || old.exported => old,
                (None, None) if !is_local && !call.has_option('a') => Variable::empty(Shape::Inherited, call.at),
                (None, _) => Variable::empty(Shape::List, call.at),
            };
            variable.exported |= exports;
            world.assign(Space::Variable, &name, variable.clone());
            if takes_export_away {
                world.shell.variables.set(Space::Variable, &name, Variable { exported: false, ..variable });
            }
        }
    }

    /// An integer's sums and a reference's target are not followed.
    fn converted(&mut self, call: Call<'_, 'a>, given: Variable<'a>) -> Variable<'a> {
        if call.has_option('i') && given.text().joined().parse::<i64>().is_ok() {
            return given;
        }
        self.ledger.lost_names(&given.text());
        Variable::scalar(self.unknown(given.at), given.at)
    }

    /// A variable whose name is not known could be any, so what it is given is lost.
    fn check_name(&mut self, call: Call<'_, 'a>, name: &Field<'a>) {
        if name.value.is_unknown() {
            self.ledger.lost(&joined(call.arguments()));
        }
    }

    fn shift(&mut self, call: Call<'_, 'a>, count: Option<usize>, world: &mut World<'a>) -> Status {
        let list = call.operands().find(|name| is_name(&name.text) && name.text != "argv");
        let (space, name) = list.map_or((Space::Variable, "@"), |name| (Space::Csh, &name.text));
        let old = world.shell.variables.get(space, name).cloned();
        let known =
            old.as_ref().map_or(0, |old| old.values().take_while(|value| !value.has_unknown_word_count()).count());
        let rest = match (old, if list.is_some() { Some(1) } else { count }) {
            (Some(old), Some(count)) if count <= known => old.values().skip(count).cloned().collect(),
            (Some(old), Some(_)) if known == old.elements.len() => return false.into(),
            (old, _) => {
                let symbol = self.fresh();
                old.iter().for_each(|old| self.ledger.lost(&old.text()));
                vec![Text::doubtful(
                    "$@",
                    call.at,
                    Doubt::Words(if old.is_none() { symbol.of_caller() } else { symbol }),
                )]
            }
        };
        world.shell.variables.set(space, name, Variable::list(rest, call.at));
        true.into()
    }

    /// `getopts`, which may give any option with any value.
    fn next_option(&mut self, call: Call<'_, 'a>, world: &mut World<'a>) -> Status {
        for name in call.fields.get(2).map(|name| name.text.as_str()).into_iter().chain(["OPTARG", "OPTIND"]) {
            world.assign_text(name, self.unknown(call.at), call.at);
        }
        self.ledger.lost(&world.shell.variables.text(Space::Variable, "@").unwrap_or_default());
        Status::Unknown
    }
}

fn unset<'a>(call: Call<'_, 'a>, name: &Field<'a>, world: &mut World<'a>) {
    let space = if call.name() == "unsetenv" { Space::Variable } else { world.shell.own_space() };
    let variables = &mut world.shell.variables;
    if call.has_option('f') {
        variables.put(Space::Function, &name.text, None);
    } else if let Some((list, index)) = name.text.trim_end_matches(']').split_once('[') {
        let mut rest = variables.get(space, list).cloned();
        rest.iter_mut().for_each(|rest| rest.elements.retain(|(key, _)| key != index));
        variables.put(space, list, rest);
    } else {
        variables.set(space, &name.text, Variable::empty(Shape::Unset, name.at));
    }
}

fn set<'a>(call: Call<'_, 'a>, world: &mut World<'a>) {
    if let [name, equals, value] = call.arguments()
        && equals.text == "="
    {
        return world.assign_text(&name.text, value.value.clone(), call.at);
    }
    let mut rest = call.arguments();
    while let Some((option, after)) = rest.split_first().filter(|(option, _)| option.text.starts_with(['-', '+'])) {
        rest = after;
        if option.text == "--" {
            return world.shell.variables.set(
                Space::Variable,
                "@",
                Variable::list(rest.iter().map(Field::element), call.at),
            );
        }
        let long = option.text.ends_with('o').then(|| rest.split_off_first()).flatten();
        if option.text.contains('a') || long.is_some_and(|long| long.text == "allexport") {
            world.shell.exports_all = option.text.starts_with('-');
        }
        // ksh's way to fill an array.
        if let Some((name, values)) = rest.split_first().filter(|_| option.text == "-A") {
            return world.assign(
                Space::Variable,
                &name.text,
                Variable::list(values.iter().map(Field::element), call.at),
            );
        }
    }
    if !rest.is_empty() && world.shell.dialect == Dialect::Sh {
        world.shell.variables.set(Space::Variable, "@", Variable::list(rest.iter().map(Field::element), call.at));
    }
}

fn alias<'a>(call: Call<'_, 'a>, world: &mut World<'a>) {
    let variables = &mut world.shell.variables;
    match (call.name(), call.arguments()) {
        ("unalias", names) => names.iter().for_each(|name| variables.put(Space::Alias, &name.text, None)),
        (_, [name, words @ ..]) if !name.text.contains('=') && !words.is_empty() => {
            variables.set(Space::Alias, &name.text, Variable::scalar(joined(words), call.at));
        }
        (_, definitions) => {
            for (name, definition) in definitions.iter().filter_map(|it| Some((it.text.split_once('=')?.0, it))) {
                variables.set(Space::Alias, name, Variable::scalar(definition.value.after(name.len() + 1), call.at));
            }
        }
    }
}

fn trap<'a>(call: Call<'_, 'a>, world: &mut World<'a>) {
    let Some((action, signals)) = call.arguments().split_first() else { return };
    let action = (action.text != "-").then(|| Variable::scalar(action.value.clone(), call.at));
    signals.iter().for_each(|signal| world.shell.variables.put(Space::Trap, &signal.text, action.clone()));
}

fn memlock_request(call: Call) -> Option<Fact> {
    let words = call.words();
    let option = words.iter().position(|word| *word == "memorylocked" || regex!(r"^-[SH]*l[SH]*$").is_match(word))?;
    let soft = match words.get(option + 1) {
        Some(value) => Limit::parse(value, 1024)?,
        None => (call.name() == "unlimit").then_some(Limit::Unlimited)?,
    };
    Some(Fact::new(Claim::Memlock(Memlock { soft, hard: None, seen_in: Seen::Request }), call.at.origin()))
}
