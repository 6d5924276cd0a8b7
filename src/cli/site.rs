//! `mpi-doctor site`, and the arguments that choose a site's profile.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{Failure, Status, print};
use crate::diagnose::Question;
use crate::diagnose::site::AtSite;
use crate::{gather, site};

#[derive(Args)]
pub(super) struct SiteChoice {
    /// A site's profile: the name of a built-in one, a TOML file, or `none`
    #[arg(long, value_name = "NAME|FILE", env = "MPI_DOCTOR_SITE")]
    site: Option<String>,
    /// The site's partition that the job is for [default: the job script's]
    #[arg(long, value_name = "NAME", requires = "site")]
    partition: Option<String>,
}

impl SiteChoice {
    pub(super) fn options(&self) -> Vec<String> {
        let given = [("site", &self.site), ("partition", &self.partition)].into_iter();
        given.filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?))).collect()
    }

    pub(super) fn added_to(&self, question: Question) -> Result<Question, Failure> {
        let Some(given) = self.site.as_deref().filter(|given| !matches!(*given, "" | "none")) else {
            return Ok(question);
        };
        let site = site::parse(given, &site::text_of(given)?)?;
        let names: Vec<&str> = site.partitions.iter().map(|partition| &*partition.name).collect();
        if let Some(name) = self.partition.as_deref().filter(|name| !names.contains(name)) {
            return Err(format!("{} has no partition {name}, only {}", site.name, names.join(", ")).into());
        }
        Ok(Question { site: Some(AtSite { site, partition: self.partition.clone() }), ..question })
    }
}

/// Draft or check a site's profile
#[derive(Args)]
pub(super) struct Site {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Print a draft of a profile, from the output of `mpi-doctor nodes --format json`
    Init {
        /// That output, or - for standard input
        #[arg(value_name = "FILE", default_value = "-")]
        nodes: PathBuf,
        /// What reports call the site
        #[arg(long, default_value = "This site")]
        name: String,
    },
    /// Check a profile for mistakes, and print it
    Show {
        /// The name of a built-in profile, or a TOML file
        #[arg(value_name = "NAME|FILE", env = "MPI_DOCTOR_SITE")]
        site: String,
    },
}

impl Site {
    pub(super) fn run(self) -> Result<Status, Failure> {
        match self.action {
            Action::Init { nodes, name } => {
                if nodes.as_os_str() == "-" && std::io::IsTerminal::is_terminal(&std::io::stdin()) {
                    return Err("run `mpi-doctor nodes --format json | mpi-doctor site init`, or name a file".into());
                }
                let survey = gather::survey::load(&nodes).map_err(|error| format!("{}: {error}", nodes.display()))?;
                if survey.nodes.is_empty() {
                    return Err("no node answered in this survey".into());
                }
                print(&site::draft::of(&survey, &name))?;
            }
            Action::Show { site } => {
                let text = site::text_of(&site)?;
                site::parse(&site, &text)?;
                print(&text)?;
            }
        }
        Ok(Status::Clean)
    }
}
