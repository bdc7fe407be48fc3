//! Finds the elements that a role and a name stand for.

use std::collections::BTreeSet;

use crate::{
    Tree, clip,
    facts::flag,
    mask, quote, role,
    target::Named,
    tree::trait_bit::{HOLDS_CONTROL, HOLDS_TEXT},
    words::{collapse, fold, phrases, typed},
};

#[derive(Debug, Default)]
pub struct Matches {
    pub found: Vec<usize>,
    /// When nothing is found: what came close. Acting on one of these would be a guess.
    pub close: Vec<usize>,
}

impl Tree<'_> {
    pub fn search(&self, named: &Named) -> Matches {
        let mut matches = match &named.name {
            Some(name) => self.by_name(named, name),
            None => Matches {
                found: self
                    .span(0)
                    .filter(|&at| named.role == Some(self.nodes[at].role) && self.is_there(at))
                    .collect(),
                close: Vec::new(),
            },
        };
        if let Some(text) = &named.within {
            let inside = self.within(&matches.found, text);
            if inside.is_empty() && !matches.found.is_empty() {
                matches.close = matches.found;
            }
            matches.found = inside;
        }
        // What a modal dialog covers is meant only if nothing in front matches.
        if let Some(front) = self.front().filter(|_| matches.found.len() > 1) {
            let in_front = |at: &usize| front.iter().take(50).any(|part| part.contains(at));
            if matches.found.iter().any(in_front) {
                matches.found.retain(in_front);
            }
        }
        matches
    }

    fn is_there(&self, at: usize) -> bool {
        let node = &self.nodes[at];
        node.stamp != 0
            && if role::is_control(node.role) {
                self.is_control(at)
            } else {
                node.is_seen() || self.is(at, HOLDS_TEXT | HOLDS_CONTROL)
            }
    }

    fn by_name(&self, named: &Named, name: &str) -> Matches {
        let (exact, loose) = (collapse(name), typed(name));
        let bare = |name: &'_ str| name.trim_matches([':', '*', '.', '…', ' ']).to_owned();
        let wanted = bare(&loose);
        // Each candidate by how well it fits: controls before text, and the same letters before similar ones.
        let mut ranked: [Vec<usize>; 6] = Default::default();
        for at in self.span(0).filter(|&at| self.is_there(at)) {
            let role = self.nodes[at].role;
            let role_fits =
                named.role.is_none_or(|wanted| wanted == role || (wanted == "text" && !self.is_control(at)));
            let seen = self.seen(at);
            let has_name = self.is_control(at) || matches!(role, "img" | "progressbar") || role::is_group(role);
            let item = has_name.then(|| self.item(at));
            // A wordless button may have borrowed its name from the very text that is meant.
            let is_doubtful = named.role.is_none()
                && matches!(role, "button" | "link" | "clickable")
                && item.as_ref().is_some_and(|item| item.guessed);
            let own = item.map_or_else(|| clip(seen, exact.len() + 200).to_owned(), |item| item.name);
            let same = own == exact || (named.cut && own.starts_with(&exact));
            let lower = typed(&own);
            let similar = (!wanted.is_empty() && bare(&lower) == wanted) || seen == exact;
            let holds = || {
                named.role.is_some()
                    && role::is_row(role)
                    && !role::is_control(role)
                    && phrases(&typed(clip(seen, 5_000)), &loose).next().is_some()
            };
            let rank = match (role_fits, self.is_control(at)) {
                (true, true) if same && !is_doubtful => 0,
                (true, true) if similar && !is_doubtful => 1,
                (true, _) if same => 2,
                (true, _) if similar || holds() => 3,
                (false, _) if same || similar => 4,
                (true, true) if !wanted.is_empty() && lower.contains(&wanted) => 5,
                _ => continue,
            };
            ranked[rank].push(at);
        }
        let [best @ .., other_role, partial] = ranked;
        let found = best.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
        Matches { found: self.innermost(found), close: self.innermost(other_role).into_iter().chain(partial).collect() }
    }

    /// A wrapper has the same text as what it wraps.
    fn innermost(&self, found: Vec<usize>) -> Vec<usize> {
        let next = found.iter().skip(1).map(Some).chain([None]);
        found
            .iter()
            .zip(next)
            .filter(|(at, next)| next.is_none_or(|next| !self.span(**at).contains(next)))
            .map(|(at, _)| *at)
            .collect()
    }

    /// Those of `candidates` that share a row, card or dialog with `text`.
    fn within(&self, candidates: &[usize], text: &str) -> Vec<usize> {
        let phrase = fold(&collapse(text));
        let page = fold(&self.text);
        let in_text = phrases(&page, &phrase).map(|offset| self.starts.partition_point(|start| *start <= offset) - 1);
        let in_attribute = self.span(0).filter(|&at| {
            let node = &self.nodes[at];
            let mut values = ["aria-label", "@value", "alt"].into_iter().filter_map(|name| node.get(name));
            node.is_seen() && values.any(|value| phrases(&fold(&mask::addresses(value)), &phrase).next().is_some())
        });
        let mut places: Vec<_> = in_text.chain(in_attribute).filter(|&at| at < self.nodes[0].end).collect();
        // "Ada" means the row that says just that, if there is one, and not "Ada Smith".
        let is_whole = |at: &usize| self.lineage(*at).take(3).any(|at| self.seen(at).len() == phrase.len());
        if places.iter().any(is_whole) {
            places.retain(is_whole);
        }
        let inside = |at: usize| {
            let span = self.span(at);
            &candidates[candidates.partition_point(|other| *other < span.start)
                ..candidates.partition_point(|other| *other < span.end)]
        };
        let (mut found, mut visited) = (BTreeSet::<usize>::new(), BTreeSet::new());
        for place in places {
            let mut branch = place;
            for at in self.lineage(place).take_while(|&at| visited.insert(at)) {
                if !inside(at).is_empty() {
                    found.extend(inside(at).iter().filter(|&&candidate| !self.in_another_row(candidate, at, branch)));
                    break;
                }
                if role::is_row(self.nodes[at].role) {
                    break;
                }
                branch = at;
            }
        }
        found.into_iter().collect()
    }

    /// Whether `candidate` is in a row of its own below `shared`, apart from the text in `branch`.
    fn in_another_row(&self, candidate: usize, shared: usize, branch: usize) -> bool {
        let shape = |at: usize| {
            (self.nodes[at].tag, self.children(at).map(|child| self.nodes[child].tag).find(|tag| !tag.is_empty()))
        };
        let path: Vec<_> = self.lineage(candidate).take_while(|&at| at != shared).skip(1).collect();
        let in_row = path.iter().any(|&at| role::is_row(self.nodes[at].role) && self.is(at, HOLDS_TEXT));
        let twin = path.last().is_some_and(|&own| {
            self.is(own, HOLDS_TEXT) && !role::is_cell(self.nodes[own].role) && shape(own) == shape(branch)
        });
        in_row || twin
    }

    /// A few words that tell an element from its namesakes: its row's text, or the heading over it.
    pub fn context(&self, at: usize) -> String {
        // A text's own paragraph, or a field's own label, says nothing new.
        let is_own = |outer: &usize| {
            self.nodes[*outer].tag == "label" || (self.nodes[at].is_text() && self.nodes[*outer].has(flag::BLOCK))
        };
        let own = self.seen(self.lineage(at).take(6).find(is_own).unwrap_or(at)).len();
        let around = || self.lineage(at).skip(1).take(8).filter(|&outer| self.seen(outer).len() > own + 1);
        let row = around().find(|&outer| role::is_row(self.nodes[outer].role) && self.seen(outer).len() < own + 400);
        let card =
            || around().find(|&outer| self.is(outer, HOLDS_TEXT) && own < 30 && self.seen(outer).len() < own + 100);
        if let Some(row) = row.or_else(card).filter(|_| own < 80 && !role::is_group(self.nodes[at].role)) {
            return format!(" in {}", quote(self.seen(row), 60));
        }
        let heading = (0..at)
            .rev()
            .take(2_000)
            .find(|&other| self.nodes[other].role == "heading" && !self.seen(other).is_empty());
        heading.map(|heading| format!(" under {}", quote(self.seen(heading), 50))).unwrap_or_default()
    }

    /// Whether a person can see `text` on the page or in one of its fields.
    pub fn shows(&self, text: &str) -> bool {
        let text = typed(text);
        let fields =
            self.span(0).filter(|&at| self.is_control(at) && !matches!(self.nodes[at].role, "checkbox" | "radio"));
        let values = fields.filter_map(|at| crate::name::value(&self.nodes[at]));
        std::iter::once((&*self.text).into())
            .chain(values.map(mask::addresses))
            .any(|shown| typed(&shown).contains(&text))
    }
}
