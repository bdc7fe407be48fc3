//! The default snapshot: the viewport, and as much around it as fits.

use serde_json::json;
use tablatch_page::{layout, outline::Options};
use tablatch_protocol::{Error, Reply};

use super::{Body, Reading, pages};
use crate::{Result, gate::Permit};

/// How many screens around the viewport are walked: first, and if that leaves most of the room free.
pub(super) const SCREENS: [f64; 2] = [1.0, 8.0];

pub async fn snapshot(permit: &Permit) -> Result<Reply> {
    window(permit, Options::default()).await
}

pub async fn window(permit: &Permit, options: Options) -> Result<Reply> {
    let read = async |screens: f64| {
        let reading = Reading::of(permit, json!({ "near": screens })).await?;
        let tree = reading.tree();
        let window = layout::window(&reading.lines(&tree, options));
        let wants_more = window.sparse && tree.has_gaps() && !window.left_out[3];
        Ok::<_, Error>((reading, window, wants_more))
    };
    let (reading, window, _) = match read(SCREENS[0]).await? {
        (.., true) => read(SCREENS[1]).await?,
        first => first,
    };
    let mut reply = pages::reply(&window.lines);
    let places = ["above", "on screen", "below", "behind the dialog"].into_iter().zip(window.left_out);
    let places: Vec<_> = places.filter(|(_, left_out)| *left_out).map(|(place, _)| place).collect();
    let (scrolled, end) = reading.facts[0].scroll;
    let is_empty = window.lines.is_empty() && places.is_empty();
    if !places.is_empty() {
        let after = pages::keep(&reading, Body::Unseen(window.shown, options));
        let position = if end > 0.0 { format!(" (y={}/{})", scrolled as i64, end as i64) } else { String::new() };
        reply.text += &format!(
            "\nMore {}{position}: use find or scroll, or after={after} for all the rest.",
            places.join(" and ")
        );
        reply = reply.with("after", after);
    }
    reply.text += &reading.remarks(is_empty);
    Ok(reply)
}
