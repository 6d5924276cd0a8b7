//! Puts drafts in their files' place, so that a crash or a full disk leaves each file either old or new.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Draft;
use crate::input::BACKUP_MARK;

/// Gives the backups' paths. Everything is written out before the first file is replaced.
pub(crate) fn save(drafts: &[Draft]) -> Result<Vec<PathBuf>, String> {
    let failed = |draft: &Draft, error: io::Error| format!("cannot write {}: {error}", draft.name);
    let staged = drafts.iter().map(|draft| stage(draft).map_err(|error| failed(draft, error)));
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    drafts.iter().zip(staged).map(|(draft, staged)| staged.finish().map_err(|error| failed(draft, error))).collect()
}

struct Staged {
    path: PathBuf,
    old: NamedTempFile,
    new: NamedTempFile,
}

fn stage(draft: &Draft) -> io::Result<Staged> {
    // A link stays a link, and the file behind it changes.
    let is_link = fs::symlink_metadata(&draft.name)?.is_symlink();
    let path = if is_link { fs::canonicalize(&draft.name)? } else { PathBuf::from(&draft.name) };
    let metadata = fs::metadata(&path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    if fs::read(&path)? != draft.original {
        return Err(io::Error::other("it changed while it was being read"));
    }
    Ok(Staged { old: beside(&path, &draft.original, &metadata)?, new: beside(&path, &draft.bytes, &metadata)?, path })
}

fn beside(path: &Path, bytes: &[u8], like: &Metadata) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(BACKUP_MARK).tempfile_in(folder)?;
    file.write_all(bytes)?;
    // Only root may give a file away, but anyone may keep its group.
    _ = fchown(file.as_file(), Some(like.uid()), Some(like.gid()))
        .or_else(|_| fchown(file.as_file(), None, Some(like.gid())));
    file.as_file().set_permissions(like.permissions())?;
    file.as_file().sync_all()?;
    Ok(file)
}

impl Staged {
    fn finish(self) -> io::Result<PathBuf> {
        let name = |number: u32| {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            PathBuf::from(format!("{}{BACKUP_MARK}{suffix}", self.path.display()))
        };
        let backup = (1..).map(name).find(|backup| fs::symlink_metadata(backup).is_err()).unwrap_or_default();
        self.old.persist_noclobber(&backup)?;
        self.new.persist(&self.path)?;
        Ok(backup)
    }
}
