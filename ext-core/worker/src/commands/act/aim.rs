//! Bringing an element into view and finding a point at which it can be hit.

use futures::future::{OptionFuture, join, try_join, try_join_all, try_join3};
use serde::Deserialize;
use serde_json::json;
use tablatch_input::{Mouse, Point, Stroke};
use tablatch_page::Handle;
use tablatch_protocol::{Code, Error, Level};

use super::action::Action;
use crate::{
    Result,
    gate::Permit,
    time,
    view::{self, Element},
};

/// How long an element may take to become visible, enabled, uncovered and still.
pub const PATIENCE_MS: u64 = 1_000;
pub const RETRY_MS: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The guard is armed for this many clicks.
    Click(u8),
    Point,
    Keys,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Problem {
    Hidden,
    Offscreen,
    Covered,
    Disabled,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sighting {
    problem: Option<Problem>,
    /// What covers the element, or its nearest visible ancestor.
    other: Option<(u32, u32)>,
    at: Point,
    pan: Point,
    #[serde(rename = "box")]
    bounds: [f64; 4],
    /// Frames are involved, and the browser knows only where they were last drawn.
    undrawn: bool,
    moving: bool,
    link: bool,
}

pub struct Aim {
    /// In the top viewport.
    pub at: Point,
    /// From there to the same point in the element's own document.
    pub shift: Point,
    /// The element's left, top, width and height in its own document.
    pub bounds: [f64; 4],
    pub link: bool,
    moving: bool,
    /// For the page to be drawn.
    waited: bool,
}

/// What it takes to aim at an element.
#[derive(Clone, Copy)]
struct Spot<'a> {
    document: &'a Permit,
    frames: &'a [(Permit, u32)],
    node: u32,
    stamp: u32,
    point: Option<(f64, f64)>,
}

impl<'a> Spot<'a> {
    fn of(Element { permit, frames, node, stamp, point, .. }: &'a Element) -> Self {
        Self { document: permit, frames, node: *node, stamp: *stamp, point: *point }
    }
}

struct Obstacle {
    problem: Problem,
    document: Permit,
    other: Option<(u32, u32)>,
}

/// How a reply names an element. The agent knows what a ref of its own choosing stands for.
pub fn name(element: &Element, target: &str) -> String {
    if view::is_ref(target) { element.reference.clone() } else { element.label() }
}

/// An element's own document, then each one around it.
pub fn documents(element: &Element) -> impl Iterator<Item = &Permit> {
    std::iter::once(&element.permit).chain(element.frames.iter().map(|(parent, _)| parent))
}

impl Action {
    /// Resolves a target. A ref already says where to aim, so that is tried on the same trip to the page.
    pub(super) async fn locate(&self, target: &str, purpose: Purpose) -> Result<(Element, Option<Aim>)> {
        let document = &self.permit;
        let early = view::handle_in(document, target).map(|Handle { node, stamp, .. }| {
            self.approach_at_once(Spot { document, frames: &[], node, stamp, point: None }, purpose)
        });
        let (element, aim) = join(view::resolve(document, target, Level::Act), OptionFuture::from(early)).await;
        let (element, aim) = (element?, aim.transpose()?.flatten());
        if element.role == "frame" {
            // The person may have been asked for it meanwhile.
            self.before.take();
            return Ok((element, None));
        }
        Ok((element, aim))
    }

    /// Aims, and does all else that comes before input but [`commit`](Self::commit).
    pub(super) async fn approach(&self, element: &Element, purpose: Purpose) -> Result<Aim> {
        // Once a document is followed, the look has been taken, or the quick way has been tried.
        if element.frames.is_empty()
            && self.followed.borrow().is_empty()
            && let Some(aim) = self.approach_at_once(Spot::of(element), purpose).await?
        {
            return Ok(aim);
        }
        let aim = self.aim(element, purpose).await?;
        self.prepare(&element.permit).await?;
        Ok(aim)
    }

    /// Most elements need no waiting for, and then one trip to the page does it all.
    async fn approach_at_once(&self, spot: Spot<'_>, purpose: Purpose) -> Result<Option<Aim>> {
        let sighting = sight(self, spot, purpose, false);
        // The probe runs these in order: aiming may scroll, which must be followed and then looked at.
        let (_, aim, _) = try_join3(self.follow(spot.document), sighting, self.prepare(spot.document)).await?;
        let aim = aim.ok().filter(|aim| !aim.moving && !aim.waited);
        // What the page does until the element is ready is no effect of the action.
        self.before.borrow_mut().take_if(|_| aim.is_none());
        Ok(aim)
    }

    pub(super) async fn aim(&self, element: &Element, purpose: Purpose) -> Result<Aim> {
        let end = time::now() + self.affordable(PATIENCE_MS);
        let (mut scroll, mut hovered) = (false, !element.is("on-hover"));
        loop {
            let is_late = time::now() >= end;
            let following = try_join_all(documents(element).map(|document| self.follow(document)));
            let sighting = sight(self, Spot::of(element), purpose, scroll);
            match try_join(following, sighting).await?.1 {
                Ok(aim) if !aim.moving || is_late => return Ok(aim),
                Ok(_) => {}
                Err(Obstacle { problem: Problem::Hidden, other: Some((node, stamp)), .. }) if !hovered => {
                    hovered = true;
                    if let Ok(aim) =
                        sight(self, Spot { node, stamp, ..Spot::of(element) }, Purpose::Point, false).await?
                    {
                        self.ready(&element.permit).await?;
                        self.send(
                            &element.permit,
                            &[Stroke::Move(Mouse { at: aim.at, ..Mouse::default() })],
                            aim.shift,
                        )
                        .await?;
                        continue;
                    }
                }
                Err(obstacle) if is_late => return Err(obstacle.explain(element).await),
                // A frame cannot tell that the page around it has it out of view.
                Err(obstacle) => scroll = obstacle.document.document() != element.permit.document(),
            }
            self.draw();
            time::sleep(RETRY_MS).await;
        }
    }
}

async fn sight(
    action: &Action,
    Spot { document, frames, node, stamp, point }: Spot<'_>,
    purpose: Purpose,
    scroll: bool,
) -> Result<Result<Aim, Obstacle>> {
    let clicks = if let Purpose::Click(count) = purpose { count } else { 0 };
    let point = point.map(|(x, y)| Point { x, y });
    let args = json!({ "node": node, "stamp": stamp, "point": point, "scroll": scroll, "clicks": clicks, "typing": purpose == Purpose::Keys });
    let own: Sighting = document.probe("aim", args).await?;
    if let Some(problem) = own.problem {
        return Ok(Err(Obstacle { problem, document: document.clone(), other: own.other }));
    }
    if own.undrawn {
        action.drawn(document.top()).await?;
    }
    let (mut at, mut pan) = (own.at, own.pan);
    for (parent, frame) in frames {
        let outer: Sighting = parent.probe("through", json!({ "node": frame, "at": at, "clicks": clicks })).await?;
        if let Some(problem) = outer.problem {
            return Ok(Err(Obstacle { problem, document: parent.clone(), other: outer.other }));
        }
        (at, pan) = (outer.at, outer.pan);
    }
    let at = Point { x: at.x - pan.x, y: at.y - pan.y };
    let shift = Point { x: own.at.x - at.x, y: own.at.y - at.y };
    Ok(Ok(Aim { at, shift, bounds: own.bounds, link: own.link, moving: own.moving, waited: own.undrawn }))
}

impl Obstacle {
    async fn explain(self, element: &Element) -> Error {
        let label = element.label();
        match self.problem {
            Problem::Disabled => Error::new(Code::Disabled, format!("{label} is disabled")),
            Problem::Hidden => {
                Error::new(Code::Covered, format!("{label} is not visible")).hint("open or hover what holds it first")
            }
            Problem::Offscreen => Error::new(Code::Covered, format!("{label} cannot be scrolled into view")),
            Problem::Covered => {
                let cover = match self.other {
                    Some((node, _)) => view::describe(&self.document, node).await.ok(),
                    None => None,
                };
                let cover = cover.map_or_else(|| "another element".to_owned(), |cover| cover.label());
                Error::new(Code::Covered, format!("{label} is covered by {cover}")).hint("close or dismiss that first")
            }
        }
    }
}
