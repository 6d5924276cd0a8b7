//! Claims about what a log shows.

use serde::{Deserialize, Serialize};

/// A known message, with its repeats folded into a count. The fact's origin is the first of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    /// The id of an entry in `knowledge/symptoms/`.
    pub id: String,
    pub count: u64,
}
