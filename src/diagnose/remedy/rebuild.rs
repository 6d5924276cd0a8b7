//! The user's own configure line with the one change that builds a route, and what must be rebuilt after it.

use super::Remedy;
use super::phrase::{as_written, quote};
use crate::diagnose::case::Case;
use crate::diagnose::finding::RemedyKind;
use crate::fabric::Fabric;
use crate::fact::{Language, Linkage, Word, claims};
use crate::knowledge::devices;
use crate::knowledge::software::{OptionForm, Rebuild, split_option};
use crate::stack::Stack;
use crate::stack::build::{Build, Presence};
use crate::stack::configured::{option_for, removes};

const OTHER_RESULTS: &str = "Another MPI can change the last bits of a result.";

pub(super) fn remedies(case: &Case, fabric: Fabric) -> Vec<Remedy> {
    let build = at_fault(&case.stack, fabric);
    let Some(recipe) = recipe(build, fabric) else {
        let lead = format!(
            "{} cannot be built for {fabric}. Load an MPI that can, such as Open MPI or MPICH, then rebuild",
            build.title()
        );
        return vec![model(case, fabric, &lead)];
    };
    let (plain, made_by) = (library(build, recipe, fabric), super::recipe::of(case, build));
    let mut remedies = vec![made_by.map_or(plain.clone(), |file| super::recipe::reworded(plain, file, build, recipe))];
    // Spack rebuilds the dependents itself.
    if build.software.is_mpi() && made_by.is_none_or(|(file, _)| file.language != Language::Spack) {
        let is_static = claims!(case.facts, Program).any(|(program, _)| program.mpi == Linkage::Static);
        let lead = match (is_static, &recipe.upgrade) {
            (true, _) => "The MPI is linked into the executable, so then relink or rebuild",
            (false, Some(_)) => "Then rebuild against the new MPI",
            (false, None) => {
                "A model that loads its MPI as a shared library needs no recompiling, if the new build takes the old \
                 one's place. If it is linked statically, or the MPI moves, then relink or rebuild"
            }
        };
        remedies.push(model(case, fabric, lead));
    }
    remedies
}

fn recipe(build: &Build, fabric: Fabric) -> Option<&'static Rebuild> {
    build
        .software
        .rebuild
        .iter()
        .find(|recipe| recipe.targets.contains(&fabric) && recipe.releases.contains(&build.version))
}

/// A transport library is cheaper to rebuild than the MPI above it, where that would do.
fn at_fault<'s, 'f>(stack: &'s Stack<'f>, fabric: Fabric) -> &'s Build<'f> {
    let device = stack.mpi.options.device.as_ref().map(|device| device.origin);
    let first_absent = stack
        .paths(fabric)
        .into_iter()
        .filter_map(|path| path.steps.into_iter().find(|(_, part)| part.presence < Presence::Usual));
    let mut inner =
        first_absent.filter(|(build, part)| !build.software.is_mpi() && part.origin.is_some() && part.origin != device);
    let inner = inner.find(|(build, _)| recipe(build, fabric).is_some() && stack.mpi.defects.is_empty());
    inner.map_or(&stack.mpi, |(build, _)| build)
}

fn library(build: &Build, recipe: &Rebuild, fabric: Fabric) -> Remedy {
    let arguments = build.configured.map_or(&[][..], |(line, _)| &line.arguments);
    let amended: Vec<(&Word, Option<String>)> =
        arguments.iter().map(|word| (word, amend(build, recipe, word))).collect();
    let is_changed = |(word, new): &&(&Word, Option<String>)| new.as_ref() != Some(&word.text);
    let name_of = |option: &str| split_option(option).map(|(name, _)| name);
    let is_given = |option: &String| arguments.iter().any(|word| name_of(&word.text) == name_of(option));
    let is_mended =
        amended.iter().filter(is_changed).any(|(_, new)| new.as_ref().is_some_and(|new| recipe.options.contains(new)));
    let added: Vec<&String> = recipe.options.iter().filter(|option| !is_mended && !is_given(option)).collect();

    let mut changes: Vec<String> = added.iter().map(|option| format!("add {option}")).collect();
    // What a platform file sets overrides the configure line, so it must be changed where it stands.
    let is_on_line = |word: &Word| {
        build.configured.is_some_and(|(line, origin)| {
            word.origin.path == origin.path && (line.script.is_some() || !is_platform_line(word))
        })
    };
    for (word, new) in amended.iter().filter(is_changed) {
        let place = if is_on_line(word) { String::new() } else { format!(" in {}", word.origin) };
        let items = |text: &str| {
            text.split_once('=').map_or(Vec::new(), |(_, list)| list.split(',').map(str::to_owned).collect())
        };
        let is_list = split_option(&word.text)
            .and_then(|(name, _)| option_for(build.software, &name))
            .is_some_and(|option| option.form == OptionForm::Removes);
        changes.push(match new {
            Some(new) if is_list => {
                let gone: Vec<String> =
                    items(&word.text).into_iter().filter(|item| !items(new).contains(item)).collect();
                format!("take {} out of {}{place}", gone.join(" and "), word.text.split('=').next().unwrap_or_default())
            }
            Some(new) => format!("change {} to {new}{place}", word.text),
            None => format!("leave out {}{place}", word.text),
        });
    }
    if changes.is_empty() {
        changes.push(format!("keep {} out of --enable-mca-no-build", recipe.restores.join(", ").replace('/', "-")));
    }
    let what = recipe.upgrade.as_ref().map_or(format!("Rebuild {}", build.title()), |newer| format!("Build {newer}"));
    let others = build
        .configured
        .is_none()
        .then(|| format!("Keep its other options, which `{}` shows.", build.software.describe));
    let after = (!build.software.is_mpi()).then_some("Neither the MPI nor the model needs recompiling.");
    let sentences = [
        Some(format!("{what} for {fabric}: {}.", changes.join("; "))),
        others,
        recipe.note.clone(),
        after.map(str::to_owned),
    ];

    let script = build.configured.and_then(|(line, _)| line.script.as_deref()).filter(|_| recipe.upgrade.is_none());
    let kept = amended.into_iter().filter(|(word, _)| is_on_line(word));
    let kept = kept.filter_map(|(word, new)| Some(as_written(&Word { text: new?, ..word.clone() })));
    let script =
        script.filter(|script| script.contains('/') && !script.contains('$')).map_or("./configure".to_owned(), quote);
    let line: Vec<String> = [script].into_iter().chain(kept).chain(added.into_iter().cloned()).collect();
    let remedy =
        Remedy::new(fabric, RemedyKind::RebuildMpi, sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
    let slower = if fabric == Fabric::Tcp { "TCP is slower than RDMA. " } else { "" };
    let cost = format!("Up to an hour of compiling. {slower}{OTHER_RESULTS}");
    Remedy {
        commands: vec![line.join(" "), "make clean && make -j 8 && make install".to_owned()],
        cost: Some(cost),
        ..remedy
    }
}

fn is_platform_line(word: &Word) -> bool {
    word.origin.text.starts_with("enable_") || word.origin.text.starts_with("with_")
}

/// The word as the new configure line has it. `None` leaves it out.
pub(super) fn amend(build: &Build, recipe: &Rebuild, word: &Word) -> Option<String> {
    let unchanged = Some(word.text.clone());
    let Some((name, value)) = split_option(&word.text) else { return unchanged };
    if name == "prefix" && recipe.upgrade.is_some() {
        return Some("--prefix=NEW_PREFIX".to_owned());
    }
    let Some(option) = option_for(build.software, &name) else { return unchanged };
    let wanted = recipe.options.iter().find(|wanted| split_option(wanted).is_some_and(|(own, _)| own == name));
    match (option.form, wanted) {
        (OptionForm::Device, Some(wanted)) => Some(wanted.clone()),
        (_, Some(wanted)) if value == Some("no") => Some(wanted.clone()),
        (_, Some(_)) => unchanged,
        (OptionForm::Removes, None) => {
            let restored = build.software.component.iter().filter(|component| recipe.restores.contains(&component.id));
            let kept: Vec<&str> =
                value?.split(',').filter(|item| !restored.clone().any(|component| removes(item, component))).collect();
            (!kept.is_empty()).then(|| word.text.replace(value.unwrap_or_default(), &kept.join(",")))
        }
        _ => unchanged.filter(|_| option.serves.is_empty()),
    }
}

fn model(case: &Case, fabric: Fabric, lead: &str) -> Remedy {
    let model = case.model();
    let mut summary = format!("{lead}, in this order: {}.", model.steps.join("; then "));
    if let Some((name, fact)) = claims!(case.facts, Linked).find(|(name, _)| devices::is_rdma_library(name)) {
        summary += &format!(
            " Take -l{name} and the old MPI's libraries out of {}: the compiler wrapper adds what is needed.",
            fact.origin
        );
    }
    let cost = format!("Hours. {OTHER_RESULTS}");
    Remedy {
        commands: model.commands.clone(),
        cost: Some(cost),
        ..Remedy::new(fabric, RemedyKind::RebuildModel, summary)
    }
}
