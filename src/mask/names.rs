//! Users, hosts and domains. A host keeps its numbers, so that lists of hosts still fold and still match.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use regex::regex;

use crate::knowledge::privacy::PRIVACY;

/// A name may have this many parts, between dots, hyphens and underscores.
const MOST_PARTS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    User,
    /// A full name, each word of which is masked.
    Person,
    /// Masked only within a path.
    Folder,
    /// A host, or a list of them.
    Host,
    Domain,
}

#[derive(Default)]
pub(super) struct Names {
    /// An example of each shape.
    hosts: BTreeMap<String, String>,
    words: BTreeSet<(Kind, String)>,
}

pub(super) struct Aliases {
    hosts: HashMap<String, (String, String)>,
    words: HashMap<String, (Kind, String)>,
}

impl Names {
    pub(super) fn learn(&mut self, text: &str) {
        let finders = [
            (Kind::User, &PRIVACY.users),
            (Kind::Person, &PRIVACY.people),
            (Kind::Folder, &PRIVACY.folders),
            (Kind::Host, &PRIVACY.hosts),
            (Kind::Domain, &PRIVACY.domains),
        ];
        for (kind, finder) in finders {
            finder.find(text).for_each(|found| self.add(kind, found.as_str()));
        }
    }

    pub(super) fn add(&mut self, kind: Kind, name: &str) {
        let name = name.trim_end_matches(['.', '-']);
        match kind {
            Kind::Person => name.split([' ', '-', '\'']).for_each(|word| self.add(Kind::User, word)),
            Kind::Host => words(name).for_each(|(_, host)| self.add_host(host)),
            Kind::Domain if name.split('.').next().is_some_and(|first| first.contains(char::is_numeric)) => {
                self.add_host(name);
            }
            _ if name.len() < 3 || PRIVACY.is_common(name) => {}
            _ => _ = self.words.insert((kind, name.to_lowercase())),
        }
    }

    fn add_host(&mut self, name: &str) {
        let (host, domain) = name.split_once('.').unwrap_or((name, ""));
        if !host.contains(char::is_alphabetic) {
            return;
        }
        let shape = shape(host);
        if host.len() > 1 && !self.hosts.contains_key(&shape) && !PRIVACY.is_common(host) {
            self.hosts.insert(shape, host.to_owned());
        }
        // One label after a host may as well be a file's ending.
        if domain.contains('.') || PRIVACY.domains.find(name).next().is_some() && domain.len() > 3 {
            self.words.extend((!PRIVACY.is_common(domain)).then(|| (Kind::Domain, domain.to_lowercase())));
        }
    }

    /// Aliases sort as the hosts do, so that reports list them in the same order.
    pub(super) fn into_aliases(self) -> Aliases {
        let width = self.hosts.len().max(2).saturating_sub(1).ilog(26) + 1;
        let letters = |index: usize| -> String {
            (0..width).rev().map(|place| char::from(b'a' + (index / 26usize.pow(place) % 26) as u8)).collect()
        };
        let mut hosts = Vec::from_iter(self.hosts);
        hosts.sort_by(|(_, one), (_, other)| one.cmp(other));
        let hosts =
            hosts.into_iter().zip(0..).map(|((shape, host), at)| (shape, (format!("host{}", letters(at)), host)));
        let mut words = HashMap::new();
        for ((kind, word), number) in self.words.into_iter().zip(1..) {
            let alias = match kind {
                Kind::Domain => format!("domain{number}.example"),
                Kind::Folder => format!("folder{number}"),
                _ => format!("user{number}"),
            };
            words.entry(word).or_insert((kind, alias));
        }
        Aliases { hosts: hosts.collect(), words }
    }
}

impl Aliases {
    pub(super) fn examples(&self) -> impl Iterator<Item = &str> {
        self.hosts.values().map(|(_, example)| example.as_str())
    }

    pub(super) fn apply(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (offset, word) in words(text) {
            let parts: Vec<_> = regex!(r"(?:[^\W_]|\[\d[\d,-]*\])+").find_iter(word).map(|part| part.range()).collect();
            for (index, first) in parts.iter().enumerate() {
                let start = offset + first.start;
                let mut ends = parts[index..].iter().take(MOST_PARTS).rev().map(|last| offset + last.end);
                let found = |end| Some((end, self.alias(&text[..start], &text[start..end])?));
                if let Some((end, alias)) = (start >= done).then(|| ends.find_map(found)).flatten() {
                    masked.extend([&text[done..start], &alias]);
                    done = end;
                }
            }
        }
        masked + &text[done..]
    }

    fn alias(&self, before: &str, name: &str) -> Option<String> {
        // `-n4` is an option, even where a host is called n4.
        let is_option = before.ends_with(" -") || before == "-";
        if let Some((alias, _)) = self.hosts.get(&shape(name)).filter(|_| !is_option && !PRIVACY.is_common(name)) {
            let numbers: Vec<_> = numbers().find_iter(name).map(|number| number.as_str()).collect();
            return Some(format!("{alias}{}", numbers.join("-")));
        }
        let (kind, alias) = self.words.get(&name.to_lowercase())?;
        (*kind != Kind::Folder || before.ends_with('/')).then(|| alias.clone())
    }
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    regex!(r"\w(?:[\w.-]|\[\d[\d,-]*\])*").find_iter(text).map(|word| (word.start(), word.as_str()))
}

fn numbers() -> &'static regex::Regex {
    regex!(r"[0-9]*\[[0-9][0-9,-]*\]|[0-9]+")
}

/// A name without its numbers. With under three letters it could be anything, so there the numbers' lengths count too.
fn shape(name: &str) -> String {
    let is_short = name.chars().filter(|c| c.is_alphabetic()).count() < 3;
    let blank = |number: &regex::Captures| {
        let digits = number[0].split([',', '-']).next().unwrap_or_default().bytes().filter(u8::is_ascii_digit).count();
        "#".repeat(if is_short { digits } else { 1 })
    };
    numbers().replace_all(name, blank).to_lowercase()
}
