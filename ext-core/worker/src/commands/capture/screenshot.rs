//! The `screenshot` command.

use std::cell::OnceCell;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use super::{
    Data,
    cover::{Medium, covered},
    file_reply,
};
use crate::{
    Result,
    commands::act::keep_drawing,
    debugger::Session,
    gate::Permit,
    time,
    view::{self, Element, Rect},
};

/// Models refuse an image with a longer side.
const MAX_SIDE: f64 = 2_000.0;
/// They also refuse one of over 5 MB in base64, as a PNG of photographs can be.
const MAX_PNG_CHARS: usize = 4_000_000;
const FIRST_PAINT_MS: u64 = 5_000;

/// The page's measures, in CSS pixels from its top left corner.
#[derive(Deserialize)]
struct Screen {
    viewport: Rect,
    page: Rect,
    /// Device pixels to a CSS pixel, zoom included.
    density: f64,
    /// The further magnification of a phone's layout or a pinch.
    pinch: f64,
    /// The page is loading, and has not been drawn so far.
    blank: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    css_visual_viewport: Zoom,
}

#[derive(Deserialize)]
struct Zoom {
    zoom: f64,
}

struct Image {
    base64: String,
    mime: &'static str,
    size: (u32, u32),
    /// What it shows.
    area: Rect,
}

pub async fn screenshot(permit: &Permit, params: commands::Screenshot) -> Result<Reply> {
    if params.full && params.target.is_some() {
        let message = "target and full cannot be used together";
        return Err(Error::new(Code::BadRequest, message));
    }
    let session = permit.debugger().await?;
    let awake = OnceCell::new();
    let wake = || {
        awake.get_or_init(|| keep_drawing(permit.tab()));
    };
    // Frames must be drawn before the capture. Otherwise an early start only makes it miss a frame.
    if !permit.children().await?.is_empty() {
        wake();
    }
    let element = match &params.target {
        Some(target) => Some(reveal(permit, target).await?),
        None => None,
    };
    let labels = match params.labels {
        true => view::labels(permit, params.full).await?,
        false => Vec::new(),
    };
    let (image, masked) = covered(permit, Medium::Screen, async || {
        let screen: Screen = permit.probe("screen", json!({})).await?;
        let area = match &element {
            Some(element) => area_of(element, &screen).await?,
            None if params.full => screen.page,
            None => screen.viewport,
        };
        if !labels.is_empty() {
            let drawn = permit.probe::<IgnoredAny>("label", json!({ "labels": labels }));
            drawn.await?;
        }
        // The browser waits for as long as a style sheet or script holds the first paint back.
        let patience = if screen.blank { FIRST_PAINT_MS } else { u64::MAX };
        let image = time::within(patience, photograph(&session, &screen, area, wake)).await;
        image.ok_or_else(|| {
            Error::new(Code::PageError, "the page is still loading, and has not been drawn yet")
                .hint("network shows what it waits for")
        })?
    })
    .await?;

    let what = match &element {
        Some(element) => element.label(),
        None if params.full => "full page".to_owned(),
        None => "viewport".to_owned(),
    };
    let ((width, height), area) = (image.size, image.area);
    let scale = f64::from(width.max(height)) / area.width.max(area.height);
    let scale = (scale * 1e3).round() / 1e3;
    let mut text = format!("{what}, {width}×{height} px, scale {scale}");
    if scale != 1.0 {
        text += &format!(" of {:.0}×{:.0} CSS px", area.width, area.height);
    }
    if scale < 0.4 {
        text += "; to read it, scroll and photograph the viewport";
    }
    if params.labels {
        text += &format!("; {} refs drawn", labels.len());
    }
    Ok(file_reply(text, masked, image.base64, image.mime)
        .with("width", width)
        .with("height", height)
        .with("scale", scale))
}

async fn reveal(permit: &Permit, target: &str) -> Result<Element> {
    let element = view::resolve(permit, target, Level::Read).await?;
    let node = json!({ "node": element.node, "stamp": element.stamp });
    element.permit.probe::<IgnoredAny>("reveal", node).await?;
    Ok(element)
}

async fn area_of(element: &Element, screen: &Screen) -> Result<Rect> {
    let rect = view::rect_of(element).await?;
    let (x, y) = (rect.x + screen.viewport.x, rect.y + screen.viewport.y);
    let (right, bottom) = ((x + rect.width).ceil(), (y + rect.height).ceil());
    let (x, y) = (x.max(0.0).floor(), y.max(0.0).floor());
    if rect.width == 0.0 || rect.height == 0.0 || right <= x || bottom <= y {
        let message = format!("{} takes up no room on the page", element.label());
        return Err(Error::new(Code::Covered, message).hint("photograph what holds it"));
    }
    Ok(Rect { x, y, width: right - x, height: bottom - y })
}

async fn photograph(session: &Session, screen: &Screen, area: Rect, wake: impl Fn()) -> Result<Image> {
    let (view, longest) = (screen.viewport, area.width.max(area.height));
    let is_inside = area.x >= view.x
        && area.y >= view.y
        && area.x + area.width <= view.x + view.width
        && area.y + area.height <= view.y + view.height;
    let is_viewport = is_inside && (area.width, area.height) == (view.width, view.height);
    let natural = screen.density * if is_viewport { screen.pinch } else { 1.0 };
    let mut params = json!({ "optimizeForSpeed": true, "captureBeyondViewport": !is_inside });
    // A clip makes the browser lay the page out again, so the plain viewport goes without one.
    if !is_viewport || longest * natural > MAX_SIDE {
        // What must shrink anyway gets a pixel for each CSS pixel, so that points on it can be clicked.
        let fitting = [natural, 1.0].into_iter().find(|it| it * longest <= MAX_SIDE);
        let scale = fitting.unwrap_or((MAX_SIDE - 1.0) / longest) / screen.density;
        let metrics: Metrics = session.send("Page.getLayoutMetrics", json!({})).await?;
        // A clip is measured before the person's zoom, and one under a pixel wide never returns.
        let zoom = metrics.css_visual_viewport.zoom;
        let [width, height] = [area.width, area.height].map(|side| (side * zoom).max(1.0 / scale).ceil());
        params["clip"] =
            json!({ "x": area.x * zoom, "y": area.y * zoom, "width": width, "height": height, "scale": scale });
    }
    let captured = session.send("Page.captureScreenshot", params.clone());
    wake();
    let Data { data } = captured.await?;
    let size = png_size(&data).ok_or_else(|| Error::new(Code::PageError, "the browser drew no image"))?;
    let (base64, mime) = if data.len() > MAX_PNG_CHARS {
        params["format"] = "jpeg".into();
        let Data { data } = session.send("Page.captureScreenshot", params).await?;
        (data, "image/jpeg")
    } else {
        (data, "image/png")
    };
    Ok(Image { base64, mime, size, area })
}

/// The width and height, which follow the signature and the first chunk's length and name.
fn png_size(base64: &str) -> Option<(u32, u32)> {
    let head = BASE64_STANDARD.decode(base64.get(..32)?).ok()?;
    let side = |at: usize| Some(u32::from_be_bytes(*head.get(at..)?.first_chunk()?));
    side(16).zip(side(20))
}
