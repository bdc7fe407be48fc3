//! What an action changed, as a few lines.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Handle,
    layout::{self, Size},
    outline::{Kind, Line},
};

/// What is gone matters less than what is new: its refs are of no more use.
const MOST_REMOVED: usize = 6;

/// `+` for a new line, `~` for a control that changed, and `-` for a line that is gone. The two
/// lists must number their documents alike.
pub fn changes(before: &[Line], after: &[Line], mut reference: impl FnMut(Handle) -> u64) -> Vec<String> {
    let (mut added, mut removed) = (only_in(after, before), only_in(before, after));
    let was_there: BTreeSet<_> = removed.iter().filter_map(|line| line.handle).collect();
    let is_there: BTreeSet<_> = added.iter().filter_map(|line| line.handle).collect();
    // A list that is drawn afresh has new refs, which the agent needs, and has lost nothing.
    let redrawn: BTreeSet<_> = added.iter().map(|line| line.text.clone()).collect();
    removed
        .retain(|line| !redrawn.contains(&line.text) && line.handle.is_none_or(|handle| !is_there.contains(&handle)));

    let mut nearest = added.clone();
    nearest.sort_by_key(|line| (line.behind, line.away.abs()));
    let (all_added, all_removed) = (added.len(), removed.len());
    nearest.truncate(layout::fitting(&nearest, Size::LIST));
    let mut kept: Vec<_> = nearest.iter().map(|line| (line.node, &line.text)).collect();
    added.retain(|line| {
        kept.iter().position(|other| *other == (line.node, &line.text)).map(|at| kept.swap_remove(at)).is_some()
    });
    removed.truncate(MOST_REMOVED);

    let mut out = Vec::new();
    for line in &removed {
        let text = crate::clip(&line.text, 100);
        let cut = if text.len() < line.text.len() { "\"…" } else { "" };
        out.push(format!("- {}{cut}", text.trim_end_matches('\\')));
    }
    if all_removed > removed.len() {
        out.push(format!("- … and {} more lines", all_removed - removed.len()));
    }
    for line in &added {
        let sign = if line.handle.is_some_and(|handle| was_there.contains(&handle)) { '~' } else { '+' };
        out.push(format!("{sign} {}", layout::print(std::slice::from_ref(line), &mut reference).trim_end()));
    }
    if all_added > added.len() {
        out.push(format!("+ … and {} more lines", all_added - added.len()));
    }
    if out.is_empty() {
        out.extend(
            first_moved(before, after).map(|line| {
                format!("~ the order changed, starting at {}", layout::print(&[line], reference).trim_end())
            }),
        );
    }
    out
}

fn counts(line: &&Line) -> bool {
    match line.kind {
        Kind::Gap => false,
        Kind::Group => {
            line.handle.is_some() || ["alert", "menu", "tooltip"].iter().any(|role| line.text.starts_with(role))
        }
        Kind::Text | Kind::Control => true,
    }
}

fn flat(line: &Line) -> Line {
    Line { depth: 0, focused: false, ..line.clone() }
}

/// The lines of `these` beyond those that `others` has too.
fn only_in<'a>(these: &'a [Line], others: &'a [Line]) -> Vec<Line> {
    let mut spare = BTreeMap::<_, usize>::new();
    for line in others {
        *spare.entry((line.handle, &line.text)).or_default() += 1;
    }
    let mut is_matched = |line: &'a Line| {
        spare.get_mut(&(line.handle, &line.text)).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };
    these.iter().filter(counts).filter(|line| !is_matched(line)).map(flat).collect()
}

/// Sorting and dragging change no line, only their order.
fn first_moved(before: &[Line], after: &[Line]) -> Option<Line> {
    let mut pairs = before.iter().filter(counts).zip(after.iter().filter(counts));
    pairs.find(|(was, is)| was.text != is.text).map(|(_, is)| flat(is))
}
