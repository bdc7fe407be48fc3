//! The `declarativeNetRequest` rules that a state of the fence calls for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::intercept;
use crate::{consent, tabs::TabId};

const NO_TAB: TabId = -1;

/// A rule with no list of types would leave out the top frame.
const ALL_TYPES: [&str; 15] = [
    "main_frame",
    "sub_frame",
    "stylesheet",
    "script",
    "image",
    "font",
    "object",
    "xmlhttprequest",
    "ping",
    "csp_report",
    "media",
    "websocket",
    "webtransport",
    "webbundle",
    "other",
];

/// A tab whose action is under way.
pub struct Held {
    /// The debugger holds this tab's own navigations, so only its new tabs need blocking.
    pub intercepted: bool,
    /// Starts of the addresses that need no holding.
    pub open: BTreeSet<String>,
}

#[derive(Default)]
pub struct State {
    /// Each fenced tab, with the hosts that its frames have shown.
    pub fenced: BTreeMap<TabId, BTreeSet<String>>,
    /// The tabs with a frame of no origin, such as a sandboxed one. Its popups match no initiator.
    pub opaque: BTreeSet<TabId>,
    pub held: BTreeMap<TabId, Held>,
    /// The tabs known not to be the fresh popup of a fenced tab.
    pub settled: BTreeSet<TabId>,
    /// The conditions for the denied sites: exact ones, and by host alone.
    pub denied: [Vec<Value>; 2],
    pub whole_hosts: bool,
}

impl State {
    /// Says whether the tab was known.
    pub fn forget(&mut self, tab: TabId) -> bool {
        self.settled.remove(&tab) | self.opaque.remove(&tab) | self.fenced.remove(&tab).is_some()
    }
}

pub fn rules(state: &State) -> Vec<Value> {
    let mut rules = Vec::new();
    let mut add = |priority: u8, action: &Value, mut condition: Value, scope: &Value| {
        if let (Some(condition), Some(scope)) = (condition.as_object_mut(), scope.as_object()) {
            condition.extend(scope.clone());
        }
        // The browser rejects an empty list, and a rule that has one would match nothing.
        let is_empty = |key| condition[key].as_array().is_some_and(Vec::is_empty);
        if !is_empty("tabIds") && !is_empty("initiatorDomains") {
            rules.push(json!({ "priority": priority, "action": action, "condition": condition }));
        }
    };
    let (block, allow) = (json!({ "type": "block" }), json!({ "type": "allow" }));
    let divert = json!({ "type": "redirect", "redirect": { "url": intercept::DEAD_END } });

    let fenced: BTreeMap<_, _> = state.fenced.iter().filter(|(tab, _)| !consent::is_handed_over(**tab)).collect();
    let tabs: Vec<_> = fenced.keys().copied().collect();
    let intercepted: Vec<_> = tabs.iter().filter(|tab| intercept::is_on(***tab)).collect();
    let hosts: BTreeSet<_> = fenced.values().copied().flatten().collect();
    for denied in &state.denied[usize::from(state.whole_hosts)] {
        add(3, &block, denied.clone(), &json!({ "tabIds": tabs, "resourceTypes": ALL_TYPES }));
        // A service worker has no tab, and a popup's is not known until its request has left.
        let strays = json!({ "initiatorDomains": hosts, "excludedTabIds": state.settled, "resourceTypes": ALL_TYPES });
        add(3, &block, denied.clone(), &strays);
        if tabs.iter().any(|tab| state.opaque.contains(tab)) {
            add(
                3,
                &block,
                denied.clone(),
                &json!({ "excludedTabIds": state.settled, "resourceTypes": ["main_frame"] }),
            );
        }
        if !state.held.is_empty() {
            // The denied site's own service worker would fetch a page that an action leads to.
            add(3, &block, denied.clone(), &json!({ "tabIds": [NO_TAB], "resourceTypes": ALL_TYPES }));
        }
        // Blocking a navigation would replace the page with an error. Diverted, it can be called off.
        add(4, &divert, denied.clone(), &json!({ "tabIds": intercepted, "resourceTypes": ["main_frame"] }));
    }

    for (tab, held) in &state.held {
        let mut scopes = vec![
            json!({ "initiatorDomains": state.fenced.get(tab).unwrap_or(&BTreeSet::new()), "excludedTabIds": state.settled }),
        ];
        scopes.extend(state.opaque.contains(tab).then(|| json!({ "excludedTabIds": state.settled })));
        scopes.extend((!held.intercepted).then(|| json!({ "tabIds": [tab] })));
        for scope in &scopes {
            add(1, &block, json!({ "resourceTypes": ["main_frame"] }), scope);
            for start in &held.open {
                let address = json!({ "urlFilter": format!("|{start}"), "resourceTypes": ["main_frame"] });
                add(2, &allow, address, scope);
            }
        }
    }
    rules
}
