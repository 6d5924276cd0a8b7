//! Reads the members of an archive or mail as if they had been given side by side.

use std::io;

use super::includes::Given;
use super::rank_logs::RankLogs;
use super::{Reading, read_document, read_input, search_log};
use crate::input::{Document, Input, Packed};
use crate::scan::shell::recognise::is_script;

/// An archive is read once, in its own order. What may source or be sourced waits for its end, in this much memory.
const WAITING_BYTES: usize = 128 << 20;
/// A file of variables need not look like a script.
const FRAGMENT_BYTES: usize = 16 << 10;

pub(super) fn read(name: &str, packed: Packed) -> Vec<Reading> {
    let alone = Given::of_members(Vec::new());
    let mut readings = Vec::new();
    let mut waiting = Vec::new();
    let mut room = WAITING_BYTES;
    let mut rank_logs = RankLogs::default();
    let outcome = packed.unpack(name, &mut |name, input| match input {
        input if rank_logs.is_further(name) => readings.extend(search_log(name, input, &alone)),
        Ok(Input::Text(document)) if document.text().len() <= room && may_be_included(&document) => {
            room -= document.text().len();
            waiting.push(document);
        }
        input => readings.extend(read_input(name, input, &alone)),
    });

    let together = Given::of_members(waiting);
    readings.extend(together.members().map(|document| read_document(document, &together)));
    // Like a folder's files, whatever order they were packed in.
    readings.sort_by(|one, other| one.name.cmp(&other.name));
    let outcome =
        outcome.and_then(|()| if readings.is_empty() { Err(io::Error::other("it holds no files")) } else { Ok(()) });
    readings.extend(outcome.err().map(|error| Reading {
        name: name.to_owned(),
        content: Err(error),
        included: Vec::new(),
    }));
    readings
}

fn may_be_included(document: &Document) -> bool {
    document.text().len() <= FRAGMENT_BYTES || is_script(document)
}
