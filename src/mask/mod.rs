//! Takes secrets out of text, and puts aliases for names and addresses. One name always gets one alias.
//!
//! A name is often recognisable in one place only, such as `/home/NAME`. So all the text is studied before any is masked.

mod addresses;
mod evidence;
mod names;
mod secrets;

use std::collections::BTreeMap;

use addresses::Addresses;
pub(crate) use evidence::strings_of;
pub(crate) use names::Kind;
use names::{Aliases, Names};
use secrets::Secrets;

#[derive(Default)]
pub(crate) struct Study {
    secrets: Secrets,
    names: Names,
}

pub(crate) struct Mask {
    secrets: Secrets,
    aliases: Aliases,
    addresses: Addresses,
}

impl Study {
    pub(crate) fn read(&mut self, text: &str) {
        self.secrets.learn(text);
        self.names.learn(text);
    }

    /// Only its secrets are learnt.
    pub(crate) fn read_variable(&mut self, name: &str, value: &str) {
        self.secrets.learn(&format!("{name}=\"{value}\""));
    }

    pub(crate) fn add(&mut self, kind: Kind, name: &str) {
        self.names.add(kind, name);
    }

    /// Text that the user wants gone, whatever it is.
    pub(crate) fn forbid(&mut self, text: &str) {
        self.secrets.add(text);
    }

    pub(crate) fn into_mask(self) -> Mask {
        Mask { secrets: self.secrets, aliases: self.names.into_aliases(), addresses: Addresses::default() }
    }
}

impl Mask {
    pub(crate) fn text(&self, text: &str) -> String {
        self.aliases.apply(&self.addresses.apply(&self.secrets.remove(text)))
    }

    /// An example of each kind of host, by its alias.
    pub(crate) fn hosts(&self) -> BTreeMap<String, &str> {
        self.aliases.examples().map(|host| (self.aliases.apply(host), host)).collect()
    }
}
