//! The rule editor's side of the worker: search, test, import and export.

use std::cmp::Reverse;

use super::{Consent, person::site};
use crate::{
    MAX_FILE_BYTES, Pattern, Place, Rule, Rules, RulesFile, Site, Time,
    popup::{Outcome, Preview, Query, RULES_PER_PAGE, RulePage, RuleRow},
};

impl Consent {
    pub fn query(&self, query: Query, now: Time) -> Result<Outcome, String> {
        Ok(match (query, self.damage()) {
            (Query::Damaged, damage) => Outcome::Text(damage.map(|d| d.text.clone()).unwrap_or_default()),
            (Query::Export | Query::Preview(_), Some(damage)) => return Err(damage.cause.clone()),
            (Query::Export, None) => Outcome::Text(self.policy.rules.export()),
            (Query::Preview(text), None) => Outcome::Preview(self.preview(imported(&text)?)),
            (Query::Rules { search, page }, _) => Outcome::Rules(self.search(&search, page)),
            (Query::Test(address), _) => Outcome::Test(self.show_standing(&Place::anywhere(site(&address)?), now)),
        })
    }

    pub(super) fn import(&mut self, text: &str) -> Result<(), String> {
        let file = imported(text)?;
        let default = file.default.map(|level| format!(", default: {level}")).unwrap_or_default();
        self.log(format!("import {} rules{default}", file.rules.len()), None);
        self.policy.rules.merge(file);
        self.rules_changed();
        Ok(())
    }

    /// Finds rules by part of their text, or by an address that they apply to.
    fn search(&self, search: &str, page: usize) -> RulePage {
        let rules = &self.policy.rules;
        let text = search.trim().to_lowercase();
        let address = Site::typed(search).ok();
        let is_found = |site: &Pattern| {
            text.is_empty()
                || site.to_string().to_lowercase().contains(&text)
                || address.as_ref().is_some_and(|address| site.covers(address))
        };
        let found: Vec<&Rule> = rules.iter().filter(|rule| is_found(&rule.site)).collect();
        let page = page.min(found.len().saturating_sub(1) / RULES_PER_PAGE);
        let shown = found.iter().skip(page * RULES_PER_PAGE).take(RULES_PER_PAGE);
        RulePage { rows: shown.map(|rule| row(rules, rule)).collect(), found: found.len(), page }
    }

    fn preview(&self, file: RulesFile) -> Preview {
        let before = &self.policy.rules;
        let mut after = before.clone();
        after.merge(file.clone());
        let mut changes: Vec<(&Rule, Option<&Rule>)> = file
            .rules
            .iter()
            .map(|rule| (rule, before.get(&rule.site)))
            .filter(|(rule, old)| Some(*rule) != *old)
            .collect();
        changes.sort_by_key(|(rule, _)| Reverse(rule.level));
        let added = changes.iter().filter(|(_, old)| old.is_none()).count();
        let shown = changes.iter().take(RULES_PER_PAGE);
        Preview {
            added,
            changed: changes.len() - added,
            unchanged: file.rules.len() - changes.len(),
            repeats: file.repeats,
            default: (after.default != before.default).then_some((before.default, after.default)),
            rows: shown.map(|(rule, old)| (row(&after, rule), old.map(|old| old.level))).collect(),
        }
    }
}

/// An imported rule is final, whatever the file says.
fn imported(text: &str) -> Result<RulesFile, String> {
    if text.len() > MAX_FILE_BYTES {
        return Err(format!("The file is larger than {} MB.", MAX_FILE_BYTES >> 20));
    }
    let mut file = RulesFile::parse(text)?;
    file.rules.iter_mut().for_each(|rule| rule.may_ask = false);
    Ok(file)
}

fn row(rules: &Rules, rule: &Rule) -> RuleRow {
    RuleRow { site: rule.site.to_string(), level: rule.level, may_ask: rule.may_ask, warning: rules.warning(rule) }
}
