//! The route graph: which fabrics the builds can reach at all, and the graph as a tree to draw.

use serde::Serialize;

use super::Stack;
use super::build::{Build, Part, Presence};
use super::obstacle::Gap;
use super::select::{Mark, Outcome, Selected, unconfirmed};
use crate::fabric::Fabric;

/// One way from the MPI to a fabric.
#[derive(Clone, Debug)]
pub(crate) struct Path<'s, 'f> {
    pub steps: Vec<(&'s Build<'f>, &'s Part<'f>)>,
    /// That of its least sure step.
    pub presence: Presence,
    pub is_confirmed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Route {
    pub name: String,
    pub reaches: Vec<Fabric>,
    pub state: RouteState,
    /// The blocking setting and its place, or the device in use.
    pub detail: Option<String>,
    /// The evidence does not show that it is built.
    pub assumed: bool,
    pub routes: Vec<Route>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RouteState {
    Chosen,
    Unused,
    Blocked,
    NoDevice,
    NotBuilt,
}

impl<'f> Stack<'f> {
    /// The parts that a component hands its traffic to, and their build.
    fn below<'s>(&'s self, build: &'s Build<'f>, part: &Part) -> (&'s Build<'f>, Vec<&'s Part<'f>>) {
        match (self.inner(part.component), &part.component.over) {
            (Some(inner), _) => (inner, inner.entries().collect()),
            (None, Some(framework)) => {
                (build, build.framework(framework).filter(|part| part.component.carries_traffic()).collect())
            }
            (None, None) => (build, Vec::new()),
        }
    }

    /// Every way to the fabric that this release could have, built or not, surest first.
    pub(crate) fn paths(&self, fabric: Fabric) -> Vec<Path<'_, 'f>> {
        let mut paths = Vec::new();
        let mut pending: Vec<Vec<(&Build, &Part)>> = self.mpi.entries().map(|part| vec![(&self.mpi, part)]).collect();
        pending.reverse();
        while let Some(steps) = pending.pop() {
            let (build, part) = steps[steps.len() - 1];
            let (inner, below) = self.below(build, part);
            pending.extend(below.into_iter().rev().map(|next| [&steps[..], &[(inner, next)]].concat()));
            let is_confirmed = part.component.reaches.contains(&fabric);
            if is_confirmed || part.component.may_reach.contains(&fabric) {
                let ceiling = if is_confirmed { Presence::Shown } else { Presence::Unknown };
                let presence = steps.iter().map(|(_, part)| part.presence).fold(ceiling, Presence::min);
                paths.push(Path { steps, presence, is_confirmed });
            }
        }
        paths.sort_by_key(|path| std::cmp::Reverse(path.presence));
        paths
    }

    pub(crate) fn tree(&self, selected: &Selected) -> Vec<Route> {
        let chosen = match &selected.outcome {
            Outcome::Runs(wire) => &wire.path[..],
            _ => &[],
        };
        self.branches(&self.mpi, self.mpi.entries().collect(), selected, chosen)
    }

    fn branches(&self, build: &Build<'f>, parts: Vec<&Part<'f>>, selected: &Selected, chosen: &[&str]) -> Vec<Route> {
        let mut routes: Vec<Route> = Vec::new();
        for part in parts {
            let Some(route) = self.route(build, part, selected, chosen) else { continue };
            // Sibling transports that fare alike share a line: `rc_verbs, ud_verbs`.
            let fares_alike = |last: &&mut Route| {
                let is_alike = (last.state, &last.detail) == (route.state, &route.detail)
                    || (last.state, route.state) == (RouteState::Chosen, RouteState::Unused);
                is_alike
                    && last.routes.is_empty()
                    && route.routes.is_empty()
                    && last.reaches == route.reaches
                    && build.software.mca.is_none()
            };
            match routes.last_mut().filter(fares_alike) {
                Some(last) => last.name = format!("{}, {}", last.name, route.name),
                None => routes.push(route),
            }
        }
        routes
    }

    fn route(&self, build: &Build<'f>, part: &Part<'f>, selected: &Selected, chosen: &[&str]) -> Option<Route> {
        let component = part.component;
        // Of what is not built, only a TCP route that a build normally has is worth a line.
        let is_missed = component.reaches.contains(&Fabric::Tcp)
            && build.software.default_devices.is_empty()
            && part.origin.is_some()
            && component.name() == "tcp";
        if part.presence < Presence::Usual && !is_missed {
            return None;
        }
        let is_chosen = chosen.first() == Some(&component.id.as_str());
        let (inner, below) = self.below(build, part);
        let routes = self.branches(inner, below, selected, if is_chosen { &chosen[1..] } else { &[] });
        if routes.is_empty() && component.over.is_some() {
            return None;
        }
        let (state, detail) = match (selected.marks.get(component.id.as_str()), &selected.outcome) {
            _ if part.presence == Presence::Absent => (RouteState::NotBuilt, part.origin.map(ToString::to_string)),
            (_, Outcome::Runs(wire)) if is_chosen => {
                (RouteState::Chosen, wire.device.clone().filter(|_| routes.is_empty()))
            }
            (Some(Mark::Blocked(given)), _) => (RouteState::Blocked, Some(format!("{given} ({})", given.origin))),
            (Some(Mark::NoDevice), _) => (RouteState::NoDevice, None),
            (None, _) => (RouteState::Unused, None),
        };
        let own =
            if build.software.mca.is_some() { component.id.replace('/', " ") } else { component.name().to_owned() };
        let name = if component.through.is_some() { format!("{own} -> {}", inner.title()) } else { own };
        Some(Route {
            name,
            reaches: component.reaches.clone(),
            state,
            detail,
            assumed: part.presence != Presence::Shown && state != RouteState::NotBuilt,
            routes,
        })
    }
}

impl Path<'_, '_> {
    /// What would show whether this path exists.
    pub(crate) fn gap(&self, fabric: Fabric) -> Gap {
        let doubtful =
            self.steps.iter().find(|(_, part)| part.presence < Presence::Usual).filter(|_| self.is_confirmed);
        let (build, part) = doubtful.unwrap_or(&self.steps[self.steps.len() - 1]);
        if !self.is_confirmed {
            return unconfirmed(build, part.component, fabric);
        }
        let why =
            format!("whether {} was built with {}, for {fabric}", build.title(), part.component.id.replace('/', " "));
        Gap { why, command: build.software.describe.clone() }
    }
}
