//! Running the same executable under another MPI with the same binary interface.

use super::Remedy;
use crate::diagnose::case::Case;
use crate::diagnose::finding::RemedyKind;
use crate::fabric::Fabric;
use crate::fact::{Linkage, Search, claims};
use crate::stack::build::links;

/// The name under which every MPI of the MPICH family offers that interface.
const SHARED_SONAME: &str = "libmpi.so.12";

/// `None` unless the executable's own libraries show that a swap can work.
pub(super) fn remedy(case: &Case, fabric: Fabric) -> Option<Remedy> {
    let mpi = &case.stack.mpi;
    mpi.software.abi_releases.as_ref().filter(|releases| releases.contains(&mpi.version))?;
    claims!(case.facts, Program).find(|(program, _)| program.mpi == Linkage::Shared)?;
    let (library, _) = claims!(case.facts, Library).find(|(library, _)| library.name == SHARED_SONAME)?;
    // DT_RUNPATH comes after LD_LIBRARY_PATH, so a loaded module can swap the MPI; DT_RPATH cannot be overridden.
    if matches!(library.found_by, Some(Search::Rpath | Search::Path)) || links(case.facts, "mpi_f08").is_some() {
        return None;
    }
    let summary = format!(
        "Run the same executable under another MPI with MPICH's binary interface and a route to {fabric}: MPICH 4 or \
         Intel MPI, built for the same Fortran compiler. Put its libraries first and use its mpiexec."
    );
    let commands = ["export LD_LIBRARY_PATH=NEW_MPI/lib:$LD_LIBRARY_PATH", "export PATH=NEW_MPI/bin:$PATH"];
    let cost = "Minutes, if one is installed. Another MPI can change the last bits of a result.";
    Some(Remedy {
        commands: commands.map(str::to_owned).into(),
        cost: Some(cost.to_owned()),
        ..Remedy::new(fabric, RemedyKind::SwapMpi, summary)
    })
}
