//! Scrolling by script, which changes nothing but the position.

use serde::Deserialize;
use serde_json::{Value, json};
use tablatch_page::{
    layout::{self, Size},
    outline::Options,
    quote,
};
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use super::part;
use crate::{
    Result,
    gate::Permit,
    view::{self, Body, Reading},
};

#[derive(Deserialize)]
struct Scrolled {
    moved: bool,
    at: f64,
    end: f64,
    /// The scroller, unless it is the page.
    node: Option<u32>,
}

fn pixels(text: &str) -> Option<f64> {
    text.trim().trim_end_matches("px").parse().ok().filter(|pixels: &f64| pixels.is_finite())
}

fn distance(by: &str) -> Result<Value> {
    let screen = |x: i8, y: i8| Ok(json!({ "by": [x, y], "screens": true }));
    match &*by.trim().to_ascii_lowercase() {
        "down" => screen(0, 1),
        "up" => screen(0, -1),
        "right" => screen(1, 0),
        "left" => screen(-1, 0),
        other => {
            let (x, y) = other.split_once(',').unwrap_or(("0", other));
            let bad = || {
                Error::new(Code::BadRequest, format!("by is {}, which is not a distance", quote(by, 40)))
                    .hint("use pixels (600), \"x,y\", up, down, left or right")
            };
            Ok(json!({ "by": pixels(x).zip(pixels(y)).ok_or_else(bad)? }))
        }
    }
}

pub async fn scroll(permit: &Permit, params: commands::Scroll) -> Result<Reply> {
    let mut target = params.target.as_deref();
    let mut how = match (params.by.as_deref(), params.to.as_deref().map(str::trim)) {
        (Some(_), Some(_)) => {
            return Err(Error::new(Code::BadRequest, "scroll takes by or to, not both"));
        }
        (Some(by), None) => distance(by)?,
        // A reversed scroller counts upwards from zero.
        (None, Some("top")) => json!({ "top": -1e9 }),
        (None, Some("bottom")) => json!({ "top": 1e9 }),
        (None, Some(to)) => pixels(to).map_or_else(
            || {
                target = Some(to);
                json!({})
            },
            |top| json!({ "top": top }),
        ),
        (None, None) if target.is_none() => distance("down")?,
        (None, None) => json!({}),
    };
    let reveals = how == json!({});
    let element = part(permit, target).await?;
    let home = match &element {
        Some(frame) if frame.role == "frame" && !reveals => view::enter(&frame.permit, frame.node, Level::Read).await?,
        Some(element) => {
            (how["node"], how["stamp"]) = (json!(element.node), json!(element.stamp));
            element.permit.clone()
        }
        None => permit.clone(),
    };
    let on_screen = async || {
        let reading = Reading::of(permit, json!({ "near": 0.25 })).await?;
        let lines = reading.lines(&reading.tree(), Options::default());
        Ok::<_, Error>((reading, lines))
    };
    let (_, before) = on_screen().await?;
    let axis = if how["by"][1] == 0.0 { "x" } else { "y" };
    let Scrolled { moved, at, end, node } = home.probe("scroll", how).await?;
    let (at, end) = (at as i64, end as i64);
    let scroller = match node {
        Some(node) => view::describe(&home, node).await?.reference,
        None => "the page".to_owned(),
    };
    let (reading, after) = on_screen().await?;
    let lines = layout::came_into_view(&before, after);
    let mut text = match element.filter(|_| reveals) {
        Some(element) if element.is("unseen") => {
            return Err(Error::new(
                Code::Covered,
                format!("{} is hidden, so scrolling cannot show it", element.reference),
            ));
        }
        Some(element) => format!("{} is in view.", element.reference),
        None if moved => format!("Scrolled {scroller} to {axis}={at}/{end}."),
        None => format!("Nothing moved: {scroller} is at {axis}={at}/{end}."),
    };
    let mut reply = Reply::default();
    if !lines.is_empty() {
        reply = view::first_page(&reading, Body::Lines(lines, Size::VIEW));
        text += " New on screen:\n";
    }
    reply.text = text + &reply.text;
    Ok(reply.with("moved", moved).with("position", at).with("end", end))
}
