//! The build configurations of models.

use crate::fact::Fact;
use crate::input::Document;
use crate::input::paste::Section;

/// `None` when the document is no model's build configuration.
pub(crate) fn scan(_document: &Document) -> Option<Vec<Fact>> {
    None
}

/// Reads parts of a build configuration that were pasted among other text.
pub(crate) fn scan_fragments(_sections: &[Section]) -> Vec<Fact> {
    Vec::new()
}
