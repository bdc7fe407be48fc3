//! Bringing an element into view and finding a point at which it can be hit.

use futures::future::{try_join, try_join_all, try_join3};
use serde::Deserialize;
use serde_json::json;
use tablatch_input::{Mouse, Point, Stroke};
use tablatch_protocol::{Code, Error};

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
    /// Aims, and does all else that comes before input but [`commit`](Self::commit).
    pub(super) async fn approach(&self, element: &Element, purpose: Purpose) -> Result<Aim> {
        let document = &element.permit;
        // Most elements can be hit at once, and then one trip to the page does it all.
        if element.frames.is_empty() && self.before.borrow().is_none() {
            let sighting = sight(self, element, (element.node, element.stamp), purpose, false);
            match try_join3(self.follow(document), sighting, self.prepare(document)).await?.1 {
                Ok(aim) if !aim.moving && !aim.waited => return Ok(aim),
                // What the page does until the element is ready is no effect of the action.
                _ => drop(self.before.take()),
            }
        }
        let aim = self.aim(element, purpose).await?;
        self.prepare(document).await?;
        Ok(aim)
    }

    pub(super) async fn aim(&self, element: &Element, purpose: Purpose) -> Result<Aim> {
        let end = time::now() + self.affordable(PATIENCE_MS);
        let (mut scroll, mut hovered) = (false, !element.is("on-hover"));
        loop {
            let is_late = time::now() >= end;
            let following = try_join_all(documents(element).map(|document| self.follow(document)));
            let sighting = sight(self, element, (element.node, element.stamp), purpose, scroll);
            match try_join(following, sighting).await?.1 {
                Ok(aim) if !aim.moving || is_late => return Ok(aim),
                Ok(_) => {}
                Err(Obstacle { problem: Problem::Hidden, other: Some(ancestor), .. }) if !hovered => {
                    hovered = true;
                    if let Ok(aim) = sight(self, element, ancestor, Purpose::Point, false).await? {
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
    element: &Element,
    (node, stamp): (u32, u32),
    purpose: Purpose,
    scroll: bool,
) -> Result<Result<Aim, Obstacle>> {
    let clicks = if let Purpose::Click(count) = purpose { count } else { 0 };
    let point = element.point.map(|(x, y)| Point { x, y });
    let args = json!({ "node": node, "stamp": stamp, "point": point, "scroll": scroll, "clicks": clicks, "typing": purpose == Purpose::Keys });
    let own: Sighting = element.permit.probe("aim", args).await?;
    if let Some(problem) = own.problem {
        return Ok(Err(Obstacle { problem, document: element.permit.clone(), other: own.other }));
    }
    if own.undrawn {
        action.drawn(element.permit.top()).await?;
    }
    let (mut at, mut pan) = (own.at, own.pan);
    for (parent, frame) in &element.frames {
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
