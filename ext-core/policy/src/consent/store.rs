//! What is kept between runs of the service worker.

use serde::{Deserialize, Serialize};

use super::{Consent, Effects, handover::Handover, prompt::Prompts};
use crate::{Grant, Once, Policy, Rules, RulesFile, Settings, Site, SuffixList, TabId, one_line};

/// Texts that were stored, or are to be. The rules and settings are kept for good, and the run
/// until the browser closes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub rules: Option<String>,
    pub settings: Option<String>,
    pub run: Option<String>,
}

/// Stored text that cannot be read. It stays as it is until the person gives it up.
#[derive(Clone, Debug)]
pub(super) struct Damage {
    pub cause: String,
    pub text: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Run {
    grants: Vec<Grant>,
    steered: Vec<(TabId, Site)>,
    prompts: Prompts,
    handovers: Vec<Handover>,
}

impl Consent {
    pub fn restore(stored: Stored, suffixes: SuffixList) -> Self {
        let mut policy = Policy::new(Rules::new(suffixes));
        let damaged_rules =
            read(stored.rules, "rules", |text| RulesFile::parse(text).map(|file| policy.rules.merge(file)));
        let damaged_settings = read(stored.settings, "switches and limits", |text| {
            Settings::parse(text).map(|settings| policy.settings = settings)
        });
        policy.unreadable = damaged_rules.is_some() || damaged_settings.is_some();

        // The browser empties this store when the extension is updated, so it has no version.
        let run: Run = stored.run.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        policy.grants = run.grants;
        policy.steered = run.steered;
        Self {
            policy,
            prompts: run.prompts,
            approvals: Vec::new(),
            handovers: run.handovers,
            damaged_rules,
            damaged_settings,
            rules_revision: 0,
            effects: Effects::default(),
        }
    }

    /// The texts that these effects make it necessary to store.
    pub fn stored(&self, effects: &Effects) -> Stored {
        let rules = effects.rules && self.damaged_rules.is_none();
        let settings = effects.settings && self.damaged_settings.is_none();
        Stored {
            rules: rules.then(|| self.policy.rules.stored()),
            settings: settings.then(|| json(&self.policy.settings)),
            run: effects.run.then(|| json(&self.run())),
        }
    }

    /// A call does not outlive the worker, so neither does a grant that one has taken.
    fn run(&self) -> Run {
        let untaken = |grant: &&Grant| !matches!(grant.once, Some(Once::Taken { .. }));
        Run {
            grants: self.policy.grants.iter().filter(untaken).cloned().collect(),
            steered: self.policy.steered.clone(),
            prompts: self.prompts.without_confirmations(),
            handovers: self.handovers.clone(),
        }
    }

    pub(super) fn damage(&self) -> Option<&Damage> {
        self.damaged_rules.as_ref().or(self.damaged_settings.as_ref())
    }

    /// What was lost may have held something back, so the agents start out paused.
    pub(super) fn discard_damaged(&mut self) {
        if self.damaged_rules.take().is_some() {
            self.rules_changed();
        } else if self.damaged_settings.take().is_none() {
            return;
        }
        self.policy.settings.paused = true;
        self.policy.unreadable = self.damage().is_some();
        self.effects.settings = true;
        self.log("discard unreadable".to_owned(), None);
    }
}

fn read(text: Option<String>, name: &str, take: impl FnOnce(&str) -> Result<(), String>) -> Option<Damage> {
    let text = text?;
    let cause = take(&text).err()?;
    Some(Damage { cause: format!("The stored {name} cannot be read. {}", one_line(&cause, 300)), text })
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the state has only text keys")
}
