//! Sorts pieces into jobs: one for each arm in the file, with every other choice left at its default.

use std::collections::{HashMap, HashSet};

use super::piece::{Action, Condition, Piece};

/// Jobs times pieces. Further jobs are left unread.
const MOST_WORK: usize = 2_000_000;

pub(super) struct Job<'p, 'a> {
    pub label: String,
    pub is_default: bool,
    pub pieces: Vec<&'p Piece<'a>>,
}

/// The jobs, the default one first, and whether some were left out.
pub(super) fn of<'p, 'a>(pieces: &'p [Piece<'a>]) -> (Vec<Job<'p, 'a>>, bool) {
    let jobs = pieces.iter().filter(|piece| matches!(piece.action, Action::Job));
    let mut arms: Vec<&[Condition]> = jobs.map(|piece| piece.conditions.as_slice()).collect();
    if !arms.iter().any(|arm| arm.first().is_some_and(|outermost| outermost.is_item)) {
        arms.push(&[]);
    }
    arms.sort_by_key(|arm| !arm.iter().all(is_default));
    let affordable = (MOST_WORK / pieces.len().max(1)).max(1);
    let mut seen = HashSet::new();
    let mut jobs = Vec::new();
    for arm in arms.iter().take(affordable) {
        let chosen: HashMap<&str, &str> = arm.iter().map(|it| (it.selector.as_str(), it.value.as_str())).collect();
        let applies = |piece: &&Piece| piece.conditions.iter().all(|condition| holds(condition, &chosen));
        let own: Vec<&Piece> = pieces.iter().filter(|it| !matches!(it.action, Action::Job)).filter(applies).collect();
        if seen.insert(own.iter().map(|&piece| std::ptr::from_ref(piece)).collect::<Vec<_>>()) {
            let labels: Vec<&str> = arm.iter().map(|condition| condition.label.as_str()).collect();
            jobs.push(Job { label: labels.join(", "), is_default: arm.iter().all(is_default), pieces: own });
        }
    }
    (jobs, arms.len() > affordable)
}

fn is_default(condition: &Condition) -> bool {
    holds(condition, &HashMap::new())
}

fn holds(condition: &Condition, chosen: &HashMap<&str, &str>) -> bool {
    let value = chosen.get(condition.selector.as_str()).copied().or(condition.default.as_deref());
    match &condition.unless {
        Some(others) => value.is_none_or(|value| others.iter().all(|other| other != value)),
        None => value.is_some_and(|value| value.eq_ignore_ascii_case(&condition.value)),
    }
}
