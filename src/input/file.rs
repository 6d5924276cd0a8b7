//! Opens what a path names, so that reading it comes to an end.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const BUFFER_BYTES: u64 = 64 << 10;
const WAIT_FOR_WRITER: Duration = Duration::from_secs(3);

/// A log that is still growing is read as far as it had come.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let metadata = fs::metadata(path)?;
    let kind = metadata.file_type();
    if kind.is_char_device() || kind.is_block_device() {
        return Err(io::Error::other("it is a device, not a file (for standard input, give -)"));
    }
    if kind.is_fifo() {
        return Ok(Box::new(pipe(path)?));
    }
    // The kernel's files claim to be empty.
    let length = Some(metadata.len()).filter(|length| *length > 0).unwrap_or(u64::MAX);
    Ok(Box::new(BufReader::with_capacity(length.min(BUFFER_BYTES) as usize, File::open(path)?.take(length))))
}

/// Opening a named pipe blocks until something opens its other end, which may be never.
fn pipe(path: &Path) -> io::Result<File> {
    let (sender, receiver) = mpsc::channel();
    let path = path.to_owned();
    thread::Builder::new().spawn(move || sender.send(File::open(path)))?;
    receiver.recv_timeout(WAIT_FOR_WRITER).map_err(|_| io::Error::other("it is a named pipe that nothing writes to"))?
}
