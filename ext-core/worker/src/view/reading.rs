//! Collects the facts of a document and of its readable frames.

use futures::future::join_all;
use serde_json::{Value, json};
use tablatch_page::{
    Facts, Handle, Tree,
    outline::{self, Line, Options},
};
use tablatch_protocol::{Code, Error};

use super::{Element, frames, refs};
use crate::{Result, gate::Permit, time};

/// Further frames are shown as not readable.
const MOST_DOCUMENTS: usize = 100;
/// Likewise once the facts so far are this long.
const MOST_BYTES: usize = 40_000_000;

/// What the probes reported, the outermost document first.
pub struct Reading {
    pub(super) permits: Vec<Permit>,
    keys: Vec<usize>,
    pub(super) facts: Vec<Facts>,
}

impl Reading {
    /// One document alone. `options` are those of the probe's `collect`.
    pub(super) async fn shallow(permit: &Permit, options: Value) -> Result<Self> {
        let facts = permit.probe("collect", options).await?;
        Ok(Self { permits: vec![permit.clone()], keys: vec![refs::document_key(permit)], facts: vec![facts] })
    }

    /// A document and the readable frames in it.
    pub async fn of(permit: &Permit, mut options: Value) -> Result<Self> {
        let mut reading = Self::shallow(permit, options.clone()).await?;
        if let Some(options) = options.as_object_mut() {
            options.remove("root");
        }
        let mut next = 0;
        while let Some(facts) = reading.facts.get(next) {
            if !facts.frames.is_empty()
                && reading.facts.iter().map(|facts| facts.facts.len()).sum::<usize>() < MOST_BYTES
            {
                let mut children = frames::readable(&reading.permits[next]).await?;
                let wanted = facts.frames.iter().filter_map(|node| children.remove_entry(node));
                let wanted: Vec<_> = wanted.take(MOST_DOCUMENTS.saturating_sub(reading.facts.len())).collect();
                let answers = wanted.iter().map(|(_, child)| {
                    time::within(frames::PATIENCE_MS, child.probe::<Facts>("collect", options.clone()))
                });
                let answers = join_all(answers).await;
                for ((node, child), answer) in wanted.into_iter().zip(answers) {
                    if let Some(Ok(facts)) = answer {
                        reading.facts.push(Facts { owner: Some((next, node)), ..facts });
                        reading.keys.push(refs::document_key(&child));
                        reading.permits.push(child);
                    }
                }
            }
            next += 1;
        }
        reading.permits.iter().try_for_each(Permit::check)?;
        Ok(reading)
    }

    /// An element and all that is in it, or else the whole page.
    pub async fn of_part(permit: &Permit, part: Option<&Element>, mut options: Value) -> Result<Self> {
        if let Some(part) = part {
            options["root"] = json!(part.node);
        }
        Self::of(part.map_or(permit, |part| &part.permit), options).await
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree::new(&self.facts)
    }

    /// Where in `tree` the part is that this reading was made of.
    pub fn root(tree: &Tree, part: Option<&Element>) -> Result<usize> {
        part.map_or(Ok(0), |part| position(tree, part.node))
    }

    pub fn lines(&self, tree: &Tree, options: Options) -> Vec<Line> {
        self.with_lasting_handles(outline::lines(tree, options))
    }

    /// A tree numbers its documents by their place in one reading, and refs outlive that.
    pub fn with_lasting_handles(&self, mut lines: Vec<Line>) -> Vec<Line> {
        for line in &mut lines {
            line.handle = line.handle.map(|handle| self.lasting(handle));
        }
        lines
    }

    pub(super) fn lasting(&self, handle: Handle) -> Handle {
        Handle { document: self.keys[handle.document], ..handle }
    }

    pub fn is_complete(&self) -> bool {
        self.facts.iter().all(|facts| facts.complete)
    }

    /// What the agent should know of the page as a whole, a line each.
    pub fn remarks(&self, is_empty: bool) -> String {
        let top = &self.facts[0];
        let mut remarks = String::new();
        if top.content_type == "application/pdf" {
            remarks += "\nThis is a PDF. The browser's viewer keeps its text from extensions; screenshot shows it.";
        } else if top.loading {
            remarks += "\nThe page is still loading; wait with load, or for the text that you expect.";
        } else if is_empty {
            remarks += "\nNothing is visible here. If a script has yet to draw it, use wait.";
        }
        if !self.is_complete() {
            remarks +=
                "\nThe page is too large to read whole, and its end is missing. Use target with a selector, or scroll.";
        }
        remarks
    }
}

pub(super) fn position(tree: &Tree, node: u32) -> Result<usize> {
    tree.position(node).ok_or_else(|| Error::new(Code::NotFound, "the element is not part of what the page draws"))
}
