//! A document becomes facts. Scanners do no I/O and pass no judgement.

pub(crate) mod binary;
pub(crate) mod listing;
pub(crate) mod log;
pub(crate) mod model;
pub(crate) mod parameters;

use crate::fact::Fact;
use crate::input::{Document, paste};

/// Recognises the document by its content. No facts means that it was not recognised.
pub(crate) fn scan(document: &Document) -> Vec<Fact> {
    if let Some(facts) = model::scan(document).or_else(|| parameters::scan(document)) {
        return facts;
    }
    let sections = paste::sections(document);
    let mut facts = listing::scan(&sections);
    facts.extend(model::scan_fragments(&sections));
    facts.extend(log::scan(document));
    facts
}
