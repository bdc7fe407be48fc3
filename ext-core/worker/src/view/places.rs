//! Where things are in the tab's viewport, across frames.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Element, Reading, frames, refs};
use crate::{Result, gate::Permit};

/// In CSS pixels.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// An element's box in its own document's viewport.
#[derive(Deserialize)]
pub(super) struct Place {
    pub node: u32,
    pub rect: Rect,
    pub frame: Option<Viewport>,
}

/// Where a frame's viewport starts in its parent's.
#[derive(Deserialize)]
pub(super) struct Viewport {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
    pub src: String,
}

/// The frames around a permit's document, innermost first.
async fn frames_around(permit: &Permit) -> Result<Vec<Place>> {
    let mut places = Vec::new();
    for (parent, node) in frames::chain(permit).await? {
        places.push(parent.probe("place", json!({ "node": node })).await?);
    }
    Ok(places)
}

/// `rect` in the top viewport, cut to the frames that it is in.
fn outermost(rect: Rect, frames: &[Place]) -> Rect {
    frames.iter().fold(rect, |rect, Place { rect: outer, frame, .. }| {
        let Some(Viewport { x, y, scale, .. }) = frame else {
            return rect;
        };
        let (left, top) = (x + rect.x * scale, y + rect.y * scale);
        let right = (left + rect.width * scale).min(outer.x + outer.width);
        let bottom = (top + rect.height * scale).min(outer.y + outer.height);
        let (x, y) = (left.max(outer.x), top.max(outer.y));
        Rect { x, y, width: (right - x).max(0.0), height: (bottom - y).max(0.0) }
    })
}

pub async fn rect_of(element: &Element) -> Result<Rect> {
    let place: Place = element.permit.probe("place", json!({ "node": element.node })).await?;
    Ok(outermost(place.rect, &frames_around(&element.permit).await?))
}

/// The refs and boxes of the controls on screen, or on the `full` page.
pub async fn labels(permit: &Permit, full: bool) -> Result<Vec<(String, Rect)>> {
    let reading =
        Reading::of(permit, if full { json!({ "boxes": true }) } else { json!({ "boxes": true, "near": 0.1 }) })
            .await?;
    let mut around = Vec::new();
    for permit in &reading.permits {
        around.push(frames_around(permit).await?);
    }
    let tree = reading.tree();
    let boxes = tree.boxes().filter(|(_, away, _)| full || *away == 0).map(|(handle, _, [x, y, right, bottom])| {
        (handle, outermost(Rect { x, y, width: right - x, height: bottom - y }, &around[handle.document]))
    });
    let drawn = boxes.filter(|(_, rect)| rect.width > 0.0 && rect.height > 0.0);
    Ok(drawn.map(|(handle, rect)| (format!("e{}", refs::number(reading.lasting(handle))), rect)).collect())
}
