//! Sorts what the logs show into root causes, echoes and noise.

use super::finding::{Advice, Cause, Finding, Missing};
use crate::fabric::Fabric;
use crate::fact::Fact;
use crate::version::Version;

/// What the logs say of one job.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub cause: Option<Cause>,
    /// The message has several possible causes, so a fault that a listing shows explains it better.
    pub cause_is_tentative: bool,
    /// The job died or hung.
    pub failed: bool,
    /// Fabrics on which the job, as it was launched, is shown not to run.
    pub fails_on: Vec<Fabric>,
    /// Roots first.
    pub findings: Vec<Finding>,
    /// In the order to try them.
    pub steps: Vec<Step>,
    pub missing: Vec<Missing>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Advice(Advice),
    /// The route graph's remedies for moving the job to this fabric.
    MoveTo(Fabric),
}

/// `family` and `version` are the job's MPI, where known.
pub(crate) fn read(_facts: &[&Fact], _family: Option<&str>, _version: Option<&Version>) -> Reading {
    Reading::default()
}
