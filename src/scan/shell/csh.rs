//! Reads csh line by line. Its simple commands are sh's, so only control flow and `set` are parsed here.

use std::iter::Peekable;

use regex::regex;

use super::sh::{self, NESTING_LIMIT};
use super::syntax::{Arm, Assignment, Command, Statement, Test, branch};
use crate::input::Excerpt;
use crate::scan::Refusal;

type Lines<'a> = Peekable<std::vec::IntoIter<Excerpt<'a>>>;
type Block<'a> = Result<Vec<Statement<'a>>, Refusal>;

pub(super) fn parse(source: Excerpt<'_>) -> Block<'_> {
    sh::within_limit(source.text)?;
    let mut lines = logical_lines(source).into_iter().peekable();
    let mut statements = Vec::new();
    while lines.peek().is_some() {
        statements.extend(block(&mut lines, 0)?);
        // A closing keyword that nothing opened.
        lines.next();
    }
    Ok(statements)
}

/// Joins continued lines, and a here-document with its command.
fn logical_lines(source: Excerpt<'_>) -> Vec<Excerpt<'_>> {
    let mut logical = Vec::new();
    let mut lines = source.lines().map(Excerpt::trim).filter(|line| !line.text.is_empty());
    while let Some(mut line) = lines.find(|line| !line.text.starts_with('#')) {
        while line.text.ends_with('\\')
            && let Some(next) = lines.next()
        {
            line = line.through(next);
        }
        if let Some(found) = regex!(r#"<<\s*['"\\]?(\w+)"#).captures(line.text) {
            let last = lines.find(|line| line.text.trim_matches(['\'', '"', '\\']) == &found[1]);
            line = last.map_or(line, |last| line.through(last));
        }
        logical.push(line);
    }
    logical
}

fn keyword(line: Excerpt<'_>) -> &str {
    line.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// Reads up to, and not including, the keyword that ends the enclosing construct.
fn block<'a>(lines: &mut Lines<'a>, depth: usize) -> Block<'a> {
    if depth > NESTING_LIMIT {
        return Err(Refusal::new(format!("csh commands nest more than {NESTING_LIMIT} deep")));
    }
    let mut statements = Vec::new();
    let closes = |line: &Excerpt| matches!(keyword(*line), "else" | "endif" | "end" | "endsw" | "case" | "default");
    while let Some(line) = lines.next_if(|line| !closes(line)) {
        match keyword(line) {
            "if" => statements.push(conditional(line, lines, depth)?),
            "switch" => statements.extend(switch(line, lines, depth)?),
            "foreach" | "while" => {
                let variable = line.text.strip_prefix("foreach").and_then(|rest| rest.split('(').next()).map(str::trim);
                let list = parenthesised(line).filter(|_| variable.is_some());
                let values = list.map(|(list, _)| sh::words(list, list.text)).unwrap_or_default();
                statements.push(Statement::Loop { variable, values, body: block(lines, depth + 1)? });
                lines.next_if(|line| keyword(*line) == "end");
            }
            _ => statements.extend(simple(line)?),
        }
    }
    Ok(statements)
}

fn conditional<'a>(first: Excerpt<'a>, lines: &mut Lines<'a>, depth: usize) -> Result<Statement<'a>, Refusal> {
    let mut arms = Vec::new();
    let mut header = Some(first);
    while let Some(line) = header {
        let is_test = line.text.trim_start_matches("else").trim_start().starts_with("if");
        let (test, label) = match parenthesised(line).filter(|_| is_test) {
            Some((condition, rest)) => {
                let (test, label) = (sh::test(condition), format!("({})", condition.text.trim()));
                if keyword(rest) != "then" {
                    arms.push(Arm { test, label, body: simple(rest)? });
                    return Ok(branch(arms));
                }
                (test, label)
            }
            None => (Test::Otherwise, String::new()),
        };
        arms.push(Arm { test, label, body: block(lines, depth + 1)? });
        header = lines.next_if(|line| keyword(*line) == "else");
    }
    lines.next_if(|line| keyword(*line) == "endif");
    Ok(branch(arms))
}

fn switch<'a>(header: Excerpt<'a>, lines: &mut Lines<'a>, depth: usize) -> Result<Option<Statement<'a>>, Refusal> {
    let subject = parenthesised(header).and_then(|(subject, _)| sh::words(subject, subject.text).pop());
    let Some(subject) = subject else { return Ok(None) };
    let mut arms = Vec::new();
    loop {
        let labels = std::iter::from_fn(|| lines.next_if(|line| matches!(keyword(*line), "case" | "default")));
        let pattern =
            |line: Excerpt<'a>| line.text.strip_prefix("case").map_or("*", |rest| rest.trim_matches([' ', '\t', ':']));
        let patterns: Vec<&str> = labels.map(pattern).collect();
        if patterns.is_empty() {
            lines.next_if(|line| keyword(*line) == "endsw");
            return Ok(Some(branch(arms)));
        }
        arms.push(sh::case_arm(subject.clone(), patterns.into_iter(), block(lines, depth + 1)?));
    }
}

fn simple(line: Excerpt<'_>) -> Block<'_> {
    let Some(found) = regex!(r"(?s)^set\s+(\w+)\s*=\s*(.*)$").captures(line.text) else {
        // `>!` and `>&!` are csh's own.
        return sh::parse_masked(line, &line.text.replace(">&!", ">& ").replace(">!", "> "));
    };
    let (_, [name, value]) = found.extract();
    let value = line.narrow(value);
    let list = parenthesised(value).filter(|_| value.text.starts_with('(')).map(|(list, _)| list);
    let mut values = sh::words(list.unwrap_or(value), list.unwrap_or(value).text);
    if list.is_none() {
        values.truncate(1);
    }
    let assignment = Assignment { name, values, is_array: list.is_some(), appends: false, at: line };
    Ok(vec![Statement::Command(Command { assignments: vec![assignment], ..Command::new(line) })])
}

/// What stands in the first pair of parentheses, and what follows it.
fn parenthesised(line: Excerpt<'_>) -> Option<(Excerpt<'_>, Excerpt<'_>)> {
    let (_, inside) = line.text.split_once('(')?;
    let mut depth = 1;
    let close = inside.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some((line.narrow(&inside[..close]), line.narrow(&inside[close + 1..]).trim()))
}
