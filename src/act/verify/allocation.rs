//! The batch job that the doctor runs in, if any.

use std::collections::BTreeSet;
use std::{env, fs};

use serde::Serialize;

use crate::fact::Scheduler;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Allocation {
    pub scheduler: Scheduler,
    pub job: String,
    pub nodes: Option<usize>,
}

impl Allocation {
    pub(super) fn current() -> Option<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let distinct = |names: &mut dyn Iterator<Item = &str>| names.collect::<BTreeSet<_>>().len();
        let in_file = |name| {
            let text = fs::read_to_string(variable(name)?).ok()?;
            Some(distinct(&mut text.lines().filter_map(|line| line.split_whitespace().next())))
        };
        let (scheduler, job, nodes) = if let Some(job) = variable("SLURM_JOB_ID") {
            (Scheduler::Slurm, job, variable("SLURM_JOB_NUM_NODES").and_then(|count| count.parse().ok()))
        } else if let Some(job) = variable("PBS_JOBID") {
            (Scheduler::Pbs, job, in_file("PBS_NODEFILE"))
        } else if let Some(job) = variable("LSB_JOBID") {
            // Each host is followed by its number of slots.
            let hosts = variable("LSB_MCPU_HOSTS");
            (Scheduler::Lsf, job, hosts.map(|hosts| distinct(&mut hosts.split_whitespace().step_by(2))))
        } else {
            (Scheduler::Sge, variable("PE_HOSTFILE").and(variable("JOB_ID"))?, in_file("PE_HOSTFILE"))
        };
        Some(Self { scheduler, job, nodes })
    }
}
