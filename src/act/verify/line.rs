//! The launch line of the probe: the user's own, for two ranks, and never with the model in it.

use std::path::{Path, PathBuf};

use super::allocation::Allocation;
use super::environment::Environment;
use super::{Error, job, tools};
use crate::fact::{Claim, Fact, Launch, Origin, Scheduler, Software, Syntax, Word};
use crate::input::file_name;
use crate::knowledge::{launchers, software, verify};
use crate::scan;

/// Stands where the probe will, since the last word of a launch line is read as its program.
const PROGRAM: &str = "./probe";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    pub launcher: PathBuf,
    pub options: Vec<String>,
    scheduler: Option<Scheduler>,
}

/// Where the line is to run.
pub(super) struct Place<'a> {
    pub environment: &'a Environment,
    pub allocation: Option<&'a Allocation>,
}

impl Line {
    /// The words after `--`. Their options are kept as typed.
    pub(super) fn typed(
        launcher: &str,
        arguments: &[String],
        place: &Place,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        if !launchers::all().is_launcher(launcher) {
            return Err(Error::NotALauncher(launcher.to_owned()));
        }
        let options = options(launcher, &words(arguments), place)?;
        let dropped = &arguments[options.iter().map(Vec::len).sum::<usize>().min(arguments.len())..];
        if let Some(runtime) = dropped.iter().find(|word| launchers::all().is_container(word)) {
            return Err(Error::Container(file_name(runtime).to_owned()));
        }
        if !dropped.is_empty() {
            notes.push(format!("The probe ran in place of `{}`.", dropped.join(" ")));
        }
        Self::placed(launcher, options.iter().map(|option| texts(option)).collect(), place)
    }

    /// A job script's line, without what lays out the model's ranks.
    pub(super) fn of_job(launch: &Launch, place: &Place, notes: &mut Vec<String>) -> Result<Self, Error> {
        if let Some(runtime) = &launch.container {
            return Err(Error::Container(runtime.clone()));
        }
        let known = verify::all();
        let resolve =
            |word: &Word| if word.unresolved { place.environment.expand(&word.text) } else { Some(word.text.clone()) };
        let launcher = resolve(&launch.launcher).filter(|launcher| launchers::all().is_launcher(launcher));
        let launcher = launcher.ok_or_else(|| Error::NotFound(launch.launcher.text.clone()))?;
        let mut kept = Vec::new();
        for option in options(&launcher, &launch.arguments, place)? {
            let name = name_of(&option[0].text);
            let is_count = known.rank_counts.matches(name) || option[0].text.parse::<u32>().is_ok();
            let is_other_job_s = known.host_lists.matches(name) && place.allocation.is_some();
            if is_count || is_other_job_s || known.layout.matches(name) || known.diverting.matches(name) {
                continue;
            }
            let lacks_file = |words: &Vec<String>| {
                known.host_files.matches(name) && words.get(1).is_some_and(|file| !Path::new(file).exists())
            };
            match option.iter().map(resolve).collect::<Option<Vec<_>>>() {
                // A variable that stands alone may hold anything, even a program.
                Some(words) if !option[0].text.starts_with('$') && !lacks_file(&words) => kept.push(words),
                _ => notes.push(format!(
                    "`{}` ({}) was left out: it is not known here.",
                    texts(&option).join(" "),
                    option[0].origin
                )),
            }
        }
        Self::placed(&launcher, kept, place)?.unless_queued()
    }

    pub(super) fn usual(mpi: Option<&Software>, place: &Place) -> Result<Self, Error> {
        let names = &verify::all().launchers;
        let own = mpi.and_then(|mpi| tools::own(names, mpi, place.environment));
        let launcher = own.or_else(|| names.iter().find_map(|name| place.environment.find(name)));
        Self::placed(&launcher.ok_or(Error::NoLauncher)?.to_string_lossy(), Vec::new(), place)?.unless_queued()
    }

    /// Adds the options that ask for two ranks, on two nodes where there are two.
    fn placed(launcher: &str, options: Vec<Vec<String>>, place: &Place) -> Result<Self, Error> {
        let known = verify::all();
        let path = place.environment.find(launcher).ok_or_else(|| Error::NotFound(launcher.to_owned()))?;
        let mpi = place.environment.inspect(|inspector| inspector.identify_launcher(&path.to_string_lossy()));
        let abi = mpi.and_then(|mpi| software::by_id(&mpi.id)?.abi.as_deref());
        let names = || options.iter().map(|option| name_of(&option[0]));
        let names_hosts = names().any(|name| known.host_lists.matches(name) || known.host_files.matches(name));
        let has_one_node = !names_hosts && place.allocation.is_none_or(|allocation| allocation.nodes == Some(1));
        let mut words = Vec::new();
        if let Some(placement) =
            known.placement(launcher, abi).filter(|_| !names().any(|name| known.rank_counts.matches(name)))
        {
            words.extend_from_slice(&placement.ranks);
            let layout = if has_one_node { &placement.together } else { &placement.spread };
            if !names().any(|name| known.layout.matches(name) || layout.iter().any(|word| word == name)) {
                words.extend_from_slice(layout);
            }
        }
        words.extend(options.concat());
        Ok(Self { launcher: path, options: words, scheduler: place.allocation.map(|allocation| allocation.scheduler) })
    }

    /// Outside an allocation `srun` would submit a job, which only a typed line may do.
    fn unless_queued(self) -> Result<Self, Error> {
        let needs = launchers::all().scheduler(&self.launcher.to_string_lossy());
        if needs.is_some() && needs != self.scheduler { Err(Error::NoAllocation) } else { Ok(self) }
    }

    /// What a job script with this line would have given.
    pub(super) fn facts(&self, environment: &Environment) -> Vec<Fact> {
        let launcher = self.launcher.display().to_string();
        let line = [std::slice::from_ref(&launcher), &self.options, &[PROGRAM.to_owned()]].concat();
        let mut facts = scan::launch::scan(&[], &words(&line), self.scheduler, Syntax::Sh).unwrap_or_default();
        for fact in &mut facts {
            if let Claim::Launch(launch) = &mut fact.claim {
                launch.belongs_to = environment.inspect(|inspector| inspector.identify_launcher(&launcher));
            }
        }
        facts
    }

    pub(super) fn sets(&self, name: &str, environment: &Environment) -> bool {
        self.facts(environment)
            .iter()
            .any(|fact| matches!(&fact.claim, Claim::Setting(setting) if setting.name == name))
    }

    /// `removed` holds options as they stand in the line, each with its values.
    pub(super) fn changed(&self, removed: &[String], added: &[String]) -> Self {
        let launcher = word(&self.launcher.to_string_lossy());
        let arguments = words(&[&self.options[..], &[PROGRAM.to_owned()]].concat());
        let options = scan::launch::options(&launcher, &arguments).into_iter().map(texts);
        let kept = options.filter(|option| !removed.contains(&option.join(" "))).flatten();
        Self { options: kept.chain(added.iter().cloned()).collect(), ..self.clone() }
    }
}

/// The options before the program, each with its values.
fn options(launcher: &str, arguments: &[Word], place: &Place) -> Result<Vec<Vec<Word>>, Error> {
    let arguments = [arguments, &[word(PROGRAM)]].concat();
    let mut options = Vec::new();
    for option in scan::launch::options(&word(launcher), &arguments) {
        if verify::all().program_files.matches(name_of(&option[0].text)) {
            return Err(Error::ProgramFile(option[0].text.clone()));
        }
        // An option that is not known may take no value after all, and the word after it be the model.
        let program =
            option.iter().skip(1).position(|word| word.text == PROGRAM || may_be_model(word, place.environment));
        let is_unknown = option.len() == 2 && !launchers::all().takes_value(&option[0].text, true);
        if program.is_some() && is_unknown && launchers::all().option(launcher, &option[0].text).is_none() {
            options.push(option[..1].to_vec());
            break;
        }
        if option.last().is_some_and(|word| word.text == PROGRAM) {
            return Err(Error::Incomplete(option[0].text.clone()));
        }
        options.push(option.to_vec());
    }
    Ok(options)
}

fn may_be_model(word: &Word, environment: &Environment) -> bool {
    let text = environment.expand(&word.text).unwrap_or_default();
    let uses_mpi = |path: PathBuf| {
        environment.inspect(|inspector| inspector.inspect(&path)).is_ok_and(|facts| job::mpi_among(&facts).is_some())
    };
    environment.find(&Path::new(".").join(&text).to_string_lossy()).is_some()
        || environment.find(&text).is_some_and(uses_mpi)
}

/// `--ntasks` for `--ntasks=4`, and `-n` for `-n4`.
fn name_of(option: &str) -> &str {
    option.split('=').next().unwrap_or(option).trim_end_matches(|c: char| c.is_ascii_digit())
}

fn word(text: &str) -> Word {
    Word::new(text, Origin::described("the probe's launch line", text))
}

fn words(texts: &[String]) -> Vec<Word> {
    texts.iter().map(|text| word(text)).collect()
}

fn texts(words: &[Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}
