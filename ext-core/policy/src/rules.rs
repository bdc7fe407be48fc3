//! The lasting rules, indexed by host.

use std::{
    cmp::{Ordering, Reverse},
    collections::BTreeMap,
    iter,
};

use tablatch_protocol::Level;

use crate::{Pattern, Site, path::Path, site::is_localhost};

/// Says whether a host is a public suffix, such as `co.uk`, or None if it cannot tell.
pub type SuffixList = fn(&str) -> Option<bool>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub site: Pattern,
    pub level: Level,
    /// The rule came from an answer, so an agent may ask for more. Other rules are final.
    pub may_ask: bool,
}

impl Rule {
    /// A rule that the person typed or imported.
    pub fn typed(site: Pattern, level: Level) -> Self {
        Self { site, level, may_ask: false }
    }
}

#[derive(Clone, Debug)]
struct Entry {
    rule: Rule,
    /// A wildcard over what is, or may be, a public suffix spans unrelated owners.
    only_lowers: bool,
}

/// At most one rule for each pattern, and the level of the sites that none matches.
#[derive(Clone, Debug)]
pub struct Rules {
    pub default: Level,
    /// Each list is sorted by pattern.
    by_host: BTreeMap<String, Vec<Entry>>,
    suffixes: SuffixList,
}

impl Rules {
    pub fn new(suffixes: SuffixList) -> Self {
        Self { default: Level::Ask, by_host: BTreeMap::new(), suffixes }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.by_host.values().flatten().map(|entry| &entry.rule)
    }

    pub fn get(&self, site: &Pattern) -> Option<&Rule> {
        self.entry(site).map(|entry| &entry.rule)
    }

    /// Adds the rule, in place of any with the same pattern.
    pub fn set(&mut self, rule: Rule) {
        let host = rule.site.host();
        let only_lowers = rule.site.is_wildcard() && !is_localhost(host) && (self.suffixes)(host) != Some(false);
        let entries = self.by_host.entry(host.to_owned()).or_default();
        match entries.binary_search_by(|entry| entry.rule.site.cmp(&rule.site)) {
            Ok(at) => entries[at] = Entry { rule, only_lowers },
            Err(at) => entries.insert(at, Entry { rule, only_lowers }),
        }
    }

    pub fn remove(&mut self, site: &Pattern) {
        if let Some(entries) = self.by_host.get_mut(site.host()) {
            entries.retain(|entry| entry.rule.site != *site);
            if entries.is_empty() {
                self.by_host.remove(site.host());
            }
        }
    }

    /// The level that the rules alone give.
    pub fn level(&self, site: &Site) -> Level {
        self.deciding(site).map_or(self.default, |rule| rule.level)
    }

    /// The rule that sets the site's level, or None if the default does.
    pub fn deciding(&self, site: &Site) -> Option<&Rule> {
        let mut matching: Vec<&Entry> = Vec::new();
        for entry in self.candidates(site.host(), Some(site.port()), site.path()) {
            let Rule { site: pattern, level, .. } = &entry.rule;
            if *level == Level::Deny && pattern.covers(site) {
                return Some(&entry.rule);
            }
            if pattern.matches(site) {
                matching.push(entry);
            }
        }
        // From the least specific to the most; in a tie the lower level, then the final rule, is last.
        matching.sort_by_key(|Entry { rule, .. }| (rule.site.specificity(), Reverse(rule.level), !rule.may_ask));
        matching.into_iter().fold(None, |so_far: Option<&Rule>, entry| {
            let level = so_far.map_or(self.default, |rule| rule.level);
            if entry.only_lowers && entry.rule.level > level { so_far } else { Some(&entry.rule) }
        })
    }

    /// The rules that name a path on the site's origin.
    pub(crate) fn on_paths(&self, site: &Site) -> impl Iterator<Item = &Rule> {
        self.around(site.host(), Some(site.port()))
            .flatten()
            .map(|entry| &entry.rule)
            .filter(|rule| rule.site.splits_origin(site))
    }

    /// Says why the rule does less than it seems to.
    pub fn warning(&self, rule: &Rule) -> Option<String> {
        if rule.level == Level::Deny {
            return None;
        }
        let host = rule.site.host();
        let deny = self
            .candidates(host, rule.site.port(), rule.site.parsed_path())
            .map(|entry| &entry.rule)
            .find(|other| other.level == Level::Deny && other.site.swallows(&rule.site));
        if let Some(deny) = deny {
            return Some(format!("No effect: {} is denied.", deny.site));
        }
        if rule.level > self.default && self.entry(&rule.site).is_some_and(|entry| entry.only_lowers) {
            return Some(match (self.suffixes)(host) {
                Some(_) => format!("Can only lower: sites under {host} have different owners."),
                None => format!(
                    "Can only lower: this browser cannot tell who owns the sites under {host}. List them one by one."
                ),
            });
        }
        (rule.level == Level::Full && !rule.site.path().is_empty())
            .then(|| "Counts as act: a script cannot be kept to one path.".to_owned())
    }

    fn entry(&self, site: &Pattern) -> Option<&Entry> {
        let entries = self.by_host.get(site.host())?;
        let at = entries.binary_search_by(|entry| entry.rule.site.cmp(site)).ok()?;
        entries.get(at)
    }

    /// For a host and each domain above it, the rules for any port and those for this one.
    fn around(&self, host: &str, port: Option<u16>) -> impl Iterator<Item = &[Entry]> {
        iter::successors(Some(host), |host| Some(host.split_once('.')?.1))
            .filter_map(|domain| self.by_host.get(domain))
            .flat_map(move |entries| {
                let ports = iter::once(None).chain(port.map(Some));
                ports.map(|port| equal_range(entries, |pattern| pattern.port().cmp(&port)))
            })
    }

    /// A few rules, among which are all that match or cover this host, port and path.
    fn candidates<'a>(&'a self, host: &str, port: Option<u16>, path: &Path) -> impl Iterator<Item = &'a Entry> {
        let depths = if path.forks() { 0 } else { path.loose().len() };
        self.around(host, port).filter(|entries| !entries.is_empty()).flat_map(move |entries| {
            (0..=depths).flat_map(move |depth| {
                if path.forks() {
                    return entries;
                }
                equal_range(entries, |pattern| pattern.parsed_path().loose().cmp(&path.loose()[..depth]))
            })
        })
    }
}

/// The run of sorted entries whose patterns compare as equal.
fn equal_range(entries: &[Entry], compare: impl Fn(&Pattern) -> Ordering) -> &[Entry] {
    let from = &entries[entries.partition_point(|entry| compare(&entry.rule.site).is_lt())..];
    &from[..from.partition_point(|entry| compare(&entry.rule.site).is_eq())]
}
