//! From a target to the one element that it means.

use serde_json::json;
use tablatch_page::{
    Item, Tree, fence, quote,
    target::{self, Named, Target},
};
use tablatch_protocol::{Code, Error, Level};

use super::{Reading, frames, places::Place, reading::position, refs};
use crate::{
    Result,
    gate::{Child, Permit},
    time,
};

/// How many candidates an error lists.
const MOST_LISTED: usize = 10;
/// How much of an element is read to name it.
const MOST_RECORDS: usize = 1_000;

#[derive(Clone)]
pub struct Element {
    /// For the element's own document.
    pub permit: Permit,
    pub node: u32,
    /// What it meant when it was found. The probe's `meant` checks it.
    pub stamp: u32,
    pub reference: String,
    pub role: &'static str,
    pub name: String,
    pub tag: String,
    pub states: Vec<&'static str>,
    /// As a snapshot prints it.
    pub line: String,
    /// Each document around it, with the element that holds the frame; innermost first.
    pub frames: Vec<(Permit, u32)>,
    /// The point that it was found at, in its own document's viewport.
    pub point: Option<(f64, f64)>,
}

impl Element {
    pub fn is(&self, state: &str) -> bool {
        self.states.contains(&state)
    }

    /// Its ref, role and name.
    pub fn label(&self) -> String {
        let name = if self.name.is_empty() { String::new() } else { format!(" {}", quote(&self.name, 60)) };
        format!("{} {}{name}", self.reference, self.role)
    }
}

impl Reading {
    async fn element(&self, tree: &Tree<'_>, at: usize) -> Result<Element> {
        let handle = tree
            .handle(at)
            .ok_or_else(|| Error::new(Code::NotFound, "the element is not part of what the page draws"))?;
        let Item { role, name, tag, states, line, .. } = tree.item(at);
        let permit = self.permits[handle.document].clone();
        let reference = format!("e{}", refs::number(self.lasting(handle)));
        let (frames, line) = (frames::chain(&permit).await?, format!("{reference} {line}"));
        Ok(Element {
            permit,
            node: handle.node,
            stamp: handle.stamp,
            reference,
            role,
            name,
            tag,
            states,
            line,
            frames,
            point: None,
        })
    }

    /// An element as an error lists it.
    pub fn candidate(&self, tree: &Tree, at: usize) -> Option<String> {
        Some(format!("e{} {}{}", refs::number(self.lasting(tree.handle(at)?)), tree.item(at).line, tree.context(at)))
    }
}

/// The element that `target` means, with a permit at `level`. If it is a frame, or lies in one,
/// the person is asked for that frame where it could help.
pub async fn resolve(permit: &Permit, target: &str, level: Level) -> Result<Element> {
    let mut element = match target::parse(target)? {
        Target::Ref(number) => by_ref(permit, number, level).await?,
        Target::Point(x, y) => descend(permit, Some((x, y)), level).await?.ok_or_else(|| {
            Error::new(Code::NotFound, "the point is outside the viewport")
                .hint("a point is in CSS pixels from the viewport's top left corner")
        })?,
        Target::Named(named) => by_name(permit, &named, target).await?,
        Target::Selector(selector) => by_selector(permit, &selector, target).await?,
        Target::Bare(named, selector) => by_either(permit, &named, &selector, target).await?,
    };
    if element.permit.parent().is_some() {
        element.permit = element.permit.raise(level).await?;
    }
    if element.role == "frame" {
        frames::enter(&element.permit, element.node, level).await?;
    }
    Ok(element)
}

/// Asks for the frame behind a placeholder's ref, or for the frame that a ref is in.
pub async fn request_frame(permit: &Permit, target: &str, level: Level) -> Result<Permit> {
    let number = target::reference(target).ok_or_else(|| Error::new(Code::BadRequest, "the target is not a ref"))?;
    match by_ref(permit, number, level).await? {
        frame if frame.role == "frame" => frames::enter(&frame.permit, frame.node, level).await,
        other => other.permit.raise(level).await,
    }
}

/// An element of the permit's own document as it is now.
pub async fn describe(permit: &Permit, node: u32) -> Result<Element> {
    read_one(permit, node, None).await
}

async fn read_one(permit: &Permit, node: u32, stamp: Option<u32>) -> Result<Element> {
    let reading = Reading::shallow(permit, json!({ "root": node, "stamp": stamp, "most": MOST_RECORDS })).await?;
    let tree = reading.tree();
    reading.element(&tree, position(&tree, node)?).await
}

/// The element with focus, through shadow roots and frames. Where nothing has it, that is a body.
pub async fn focused(permit: &Permit, level: Level) -> Result<Option<Element>> {
    descend(permit, None, level).await
}

async fn by_ref(permit: &Permit, number: u64, level: Level) -> Result<Element> {
    let stale =
        |why: &str| Error::new(Code::StaleRef, format!("e{number} {why}")).hint("take a new snapshot, or use find");
    let (tab, document, handle) = refs::find(number).ok_or_else(|| stale("is not a ref of any page that is open"))?;
    if tab != permit.tab() {
        return Err(stale("belongs to another tab"));
    }
    let mut home = Some(permit.clone()).filter(|permit| permit.document() == document);
    if home.is_none() {
        for child in permit.descendants().await? {
            match child {
                Child::Readable(child) if child.document() == document => home = Some(child),
                Child::Closed(closed) if closed.document() == document => home = Some(closed.request(level).await?),
                _ => {}
            }
        }
    }
    let home = home.ok_or_else(|| stale("belongs to a page that has been left"))?;
    match read_one(&home, handle.node, Some(handle.stamp)).await {
        Err(error) if error.code == Code::StaleRef && !Permit::is_gone(&error) => {
            Err(stale(&format!("is stale: {}", error.message)))
        }
        other => other,
    }
}

/// Follows a point, or else the focus, down through frames.
async fn descend(permit: &Permit, mut point: Option<(f64, f64)>, level: Level) -> Result<Option<Element>> {
    let mut permit = permit.clone();
    loop {
        match permit.probe::<Option<Place>>("at", json!({ "point": point })).await? {
            Some(Place { node, frame: Some(frame), .. }) => {
                permit = frames::enter(&permit, node, level).await?;
                point = point.map(|(x, y)| ((x - frame.x) / frame.scale, (y - frame.y) / frame.scale));
            }
            Some(Place { node, .. }) => {
                let reading = Reading::shallow(&permit, json!({ "root": node, "most": MOST_RECORDS })).await?;
                let tree = reading.tree();
                let at = position(&tree, node)?;
                // A point on a button's icon means the button.
                let control = tree.control_around(at).filter(|_| point.is_some()).filter(|control| *control != node);
                let element = match control {
                    Some(control) => describe(&permit, control).await?,
                    None => reading.element(&tree, at).await?,
                };
                return Ok(Some(Element { point, ..element }));
            }
            None => return Ok(None),
        }
    }
}

fn listing(lines: impl Iterator<Item = String>, count: usize) -> String {
    let more = if count > MOST_LISTED { format!("\nand {} more", count - MOST_LISTED) } else { String::new() };
    format!("\n{}{more}", fence(&lines.take(MOST_LISTED).collect::<Vec<_>>().join("\n")))
}

fn ambiguous(target: &str, lines: impl Iterator<Item = String>, count: usize) -> Error {
    Error::new(Code::Ambiguous, format!("{count} elements match {}", quote(target, 100)))
        .hint(format!("use a ref, or add in \"text of its row\":{}", listing(lines, count)))
}

fn not_found(target: &str) -> Error {
    Error::new(Code::NotFound, format!("nothing visible matches {}", quote(target, 100)))
        .hint("use find or snapshot to see what is there, or wait for it")
}

async fn by_name(permit: &Permit, named: &Named, target: &str) -> Result<Element> {
    let reading = Reading::of(permit, json!({ "texts": named.needs_text() })).await?;
    if !reading.is_complete() {
        return Err(Error::new(Code::TooLarge, "the page is too large to be searched by name")
            .hint("use a ref or a CSS selector"));
    }
    let tree = reading.tree();
    let matches = tree.search(named);
    let lines = |all: Vec<usize>| all.into_iter().filter_map(|at| reading.candidate(&tree, at));
    match (matches.found.len(), matches.close.len()) {
        (1, _) => reading.element(&tree, matches.found[0]).await,
        (0, 0) => Err(not_found(target)),
        (0, count) => Err(not_found(target).hint(format!("these come close:{}", listing(lines(matches.close), count)))),
        (count, _) => Err(ambiguous(target, lines(matches.found), count)),
    }
}

/// A word in lower case is first taken for a tag, as in `main`, and any other for a name.
async fn by_either(permit: &Permit, named: &Named, selector: &str, target: &str) -> Result<Element> {
    let is_miss = |error: &Error| matches!(error.code, Code::NotFound | Code::BadRequest);
    let by_name = async || by_name(permit, named, target).await;
    let by_selector = async || by_selector(permit, selector, target).await;
    if target.contains(char::is_uppercase) {
        match by_name().await {
            // `Select` and `Menu` are not meant as tags, but `div.Menu` is a selector.
            Err(error) if is_miss(&error) && target.contains(['.', '#', ':']) => {
                by_selector().await.map_err(|other| if is_miss(&other) { error } else { other })
            }
            found => found,
        }
    } else {
        match by_selector().await {
            Err(error) if is_miss(&error) => by_name().await,
            found => found,
        }
    }
}

async fn by_selector(permit: &Permit, selector: &str, target: &str) -> Result<Element> {
    let query = async |permit: &Permit| {
        let found: Vec<(u32, bool)> = permit.probe("query", json!({ "selector": selector })).await?;
        Ok::<_, Error>(found.into_iter().map(|(node, drawn)| (permit.clone(), node, drawn)).collect::<Vec<_>>())
    };
    let mut found = query(permit).await?;
    // An address's fragment, such as `#method.entry`, is not a selector for its element.
    if let Some(id) =
        selector.strip_prefix('#').filter(|id| found.is_empty() && id.contains('.') && !id.contains(['"', '\\', ' ']))
    {
        return Box::pin(by_selector(permit, &format!("[id=\"{id}\"]"), target)).await;
    }
    // Every frame has a body, so frames are searched only for what the page itself lacks.
    if !found.iter().any(|(.., drawn)| *drawn) {
        for child in permit.descendants().await? {
            if let Child::Readable(child) = child {
                found.extend(time::within(frames::PATIENCE_MS, query(&child)).await.into_iter().flatten().flatten());
            }
        }
    }
    if found.iter().any(|(.., drawn)| *drawn) {
        found.retain(|(.., drawn)| *drawn);
    }
    if let [(permit, node, _)] = &found[..] {
        return describe(permit, *node).await;
    }
    // Several that are all hidden are no more there than none.
    found.retain(|(.., drawn)| *drawn);
    let mut lines = Vec::new();
    for (permit, node, _) in found.iter().take(MOST_LISTED) {
        lines.extend(describe(permit, *node).await.ok().map(|element| element.line));
    }
    Err(if found.is_empty() { not_found(target) } else { ambiguous(target, lines.into_iter(), found.len()) })
}
