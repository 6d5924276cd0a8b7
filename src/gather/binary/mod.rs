//! Executables, libraries and installations, read and never run.

use std::io;
use std::path::Path;

use crate::fact::Fact;

/// The job's value of an environment variable, such as `LD_LIBRARY_PATH`.
pub(crate) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Whether the folder is the prefix of an MPI, UCX or libfabric.
pub(crate) fn is_installation(_folder: &Path) -> bool {
    false
}

/// Keeps what it has read, since a run folder's executables share their libraries.
pub(crate) struct Inspector<'a> {
    environment: Environment<'a>,
}

impl<'a> Inspector<'a> {
    pub(crate) fn new(environment: Environment<'a>) -> Self {
        Self { environment }
    }

    /// `path` is an ELF file, a static library or an installation.
    pub(crate) fn inspect(&mut self, _path: &Path) -> io::Result<Vec<Fact>> {
        Ok(Vec::new())
    }

    /// The MPI behind a compiler wrapper or launcher, given as a path or as a name on `PATH`.
    pub(crate) fn follow_command(&mut self, _command: &str) -> Vec<Fact> {
        Vec::new()
    }
}
