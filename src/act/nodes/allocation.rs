//! The nodes of the job that the doctor runs in.

use std::{env, fs, io};

/// Slurm's is a host list. LSF's is names, once for each slot.
const LISTS: [&str; 3] = ["SLURM_JOB_NODELIST", "SLURM_NODELIST", "LSB_HOSTS"];
/// Of PBS, LSF and Grid Engine. Each line starts with a name.
const FILES: [&str; 3] = ["PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE"];

/// A host list, or `None` outside a job.
pub(crate) fn allocated_hosts() -> io::Result<Option<String>> {
    let set = |name: &'static str| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?));
    if let Some((_, list)) = LISTS.into_iter().find_map(set) {
        return Ok(Some(list));
    }
    let Some((variable, path)) = FILES.into_iter().find_map(set) else { return Ok(None) };
    let text = fs::read_to_string(&path).map_err(|error| io::Error::other(format!("{variable}={path}: {error}")))?;
    Ok(Some(text.lines().filter_map(|line| line.split_whitespace().next()).collect::<Vec<_>>().join(",")))
}
