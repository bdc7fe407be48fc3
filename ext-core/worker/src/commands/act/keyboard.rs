//! `type` and `press`.

use futures::{FutureExt, future::try_join};
use serde_json::json;
use tablatch_input::{
    Chord, Point, Stroke,
    value::{self, Fit},
};
use tablatch_page::quote;
use tablatch_protocol::{
    Code, Error, Level, Reply,
    commands::{Press, Type},
};

use super::{
    action::Action,
    aim,
    field::{Field, Keys, lost},
    fill::{MAX_ECHO_CHARS, rejected},
    hands::unless_gone,
};
use crate::{
    Result,
    gate::{Child, Permit},
    view::{self, Element},
};

const MAX_TYPED_CHARS: usize = 5_000;
const MAX_REPEAT: u16 = 500;
/// Keys go out this many at a time, and the rules are checked in between.
const BURST: usize = 32;

pub async fn type_text(permit: &Permit, Type { target, text, enter, .. }: Type) -> Result<Reply> {
    if text.chars().count() > MAX_TYPED_CHARS {
        return Err(
            Error::new(Code::TooLarge, format!("type takes up to {MAX_TYPED_CHARS} characters")).hint("use fill")
        );
    }
    let action = Action::new(permit);
    let work = async {
        let (element, name) = addressee(permit, target.as_deref()).await?;
        let (field, is_open) = try_join(Field::of(&element), all_frames_take_input(permit)).await?;
        if target.is_none() && is_page(&element) && field.kind.is_empty() {
            return Err(Error::new(Code::NotFound, "no field has the focus")
                .hint("name one with target, or use press for a page's own keys"));
        }
        let text = value::for_field(&text, field.is_multiline());
        field.confirm_write(&element, &format!("{enter} {text}")).await?;
        action.attempts(format!("was typing in {name}"));
        if target.is_some() {
            action.focus(&element, Some(if field.kind == "code" { "kept" } else { "end" })).await?;
            if field.kind == "code" {
                action
                    .keys(
                        &element,
                        Keys { secret: false, strict: true },
                        &field.shortcut("Control+End", "Meta+ArrowDown"),
                    )
                    .await?;
            }
        }
        let mut typist = Typist::new(&action, element.clone(), field.secret, is_open);
        if !(text.contains('\n') && action.paste(&element, &field, &text).await?) {
            // A box for one character passes the focus on, and often not at once.
            let burst = if is_open && field.max_length != 1 { BURST } else { 1 };
            for chars in Vec::from_iter(text.chars()).chunks(burst) {
                let strokes = Vec::from_iter(chars.iter().copied().flat_map(Stroke::typing));
                typist.send(&strokes[..1], &strokes[1..]).await?;
                if field.max_length == 1 {
                    action.settle().await?;
                }
            }
        }
        // Enter need not wait out a debounce, but many pages take in the text only as they next draw.
        if !enter {
            action.settle().await?;
        } else if element.permit.probe("behind", json!({})).await? {
            action.drawn(&element.permit).await?;
        }
        let mut done = format!("typed in {name}");
        let difference = difference(&element, &field, &name, &text).await?;
        if enter {
            done.push_str(" and pressed Enter");
            action.attempts(done.clone());
            let (down, up) = Chord::enter().strokes();
            typist.send(&down, &up).await?;
        }
        Ok(done + &difference)
    };
    action.run(work.boxed_local()).await
}

/// Says so if the field does not hold what was typed, and fails if it took none of it.
async fn difference(element: &Element, before: &Field, name: &str, text: &str) -> Result<String> {
    let is_plain = before.takes_text() && !before.is_editor() && before.max_length != 1 && !text.is_empty();
    let Some(now) = Field::after(element).await?.filter(|_| is_plain) else {
        return Ok(String::new());
    };
    if now.secret {
        return Ok(format!("; it holds {} characters", now.length));
    }
    if now.value.contains(text) && now.value != before.value || value::fit(text, &now.value) == Fit::Same {
        return Ok(String::new());
    }
    let held = quote(&now.value, MAX_ECHO_CHARS);
    if now.read_only || (now.value == before.value && !now.value.is_empty()) {
        return Err(rejected(format!("{name} took none of the text, and holds {held}")));
    }
    Ok(format!("; after the typing it held {held}"))
}

pub async fn press(permit: &Permit, Press { key, repeat, target, .. }: Press) -> Result<Reply> {
    let chord: Chord = key.parse().map_err(|part: String| {
        Error::new(Code::BadRequest, format!("{} is not a key", quote(&part, 40)))
            .hint("use a name such as Enter, ArrowDown or Control+a; type sends text")
    })?;
    let repeat = repeat.unwrap_or(1);
    if !(1..=MAX_REPEAT).contains(&repeat) {
        return Err(Error::new(Code::BadRequest, format!("repeat must be from 1 to {MAX_REPEAT}")));
    }
    let action = Action::new(permit);
    let work = async {
        let (element, _) = addressee(permit, target.as_deref()).await?;
        action.press(element, &chord, repeat, target.is_some()).await
    };
    action.run(work.boxed_local()).await
}

impl Action {
    pub(super) async fn press(&self, element: Element, chord: &Chord, repeat: u16, focus: bool) -> Result<String> {
        if chord.reaches_clipboard() && element.permit.level() < Level::Full {
            return Err(Error::new(Code::Denied, format!("{chord} reaches the person's clipboard, which needs full"))
                .hint("use fill to put text in a field, and text to read it"));
        }
        let (field, is_open) = try_join(Field::of(&element), all_frames_take_input(&self.permit)).await?;
        let writes = !chord.leaves_text_alone() || (field.is_multiline() && chord.text().is_some());
        if writes {
            field.confirm_write(&element, &format!("{chord} {repeat}")).await?;
        }
        let shown = if field.secret && writes { "a key".to_owned() } else { chord.to_string() };
        let done = if repeat == 1 { format!("pressed {shown}") } else { format!("pressed {shown} {repeat} times") };
        self.attempts(format!("pressed {shown}"));
        if focus {
            self.focus(&element, None).await?;
        }
        let mut typist = Typist::new(self, element, field.secret || !writes, is_open);
        let (down, up) = chord.strokes();
        for _ in 0..repeat {
            typist.send(&down, &up).await?;
        }
        Ok(done)
    }
}

/// The element that is named, or else the one with the focus.
async fn addressee(permit: &Permit, target: Option<&str>) -> Result<(Element, String)> {
    let element = match target {
        Some(target) => view::resolve(permit, target, Level::Act).await?,
        None => focused(permit).await?,
    };
    let name = aim::name(&element, target.unwrap_or_default());
    Ok((element, name))
}

async fn focused(permit: &Permit) -> Result<Element> {
    match view::focused(permit, Level::Act).await? {
        Some(element) => Ok(element),
        None => view::resolve(permit, "body", Level::Act).await,
    }
}

fn is_page(element: &Element) -> bool {
    matches!(element.tag.as_str(), "body" | "html")
}

pub async fn all_frames_take_input(permit: &Permit) -> Result<bool> {
    let frames = permit.descendants().await?;
    Ok(frames.iter().all(|frame| matches!(frame, Child::Readable(frame) if frame.level() >= Level::Act)))
}

/// Sends keys wherever the focus goes, as long as it stays where input is allowed.
struct Typist<'a> {
    action: &'a Action,
    /// In the document that last had the focus.
    holder: Element,
    /// What the next key must reach; 0 after the first.
    node: u32,
    keys: Keys,
    /// No frame in the tab is below `act`.
    is_open: bool,
    /// The focus has left the holder's document, and has not been seen to arrive anywhere.
    is_lost: bool,
}

impl<'a> Typist<'a> {
    fn new(action: &'a Action, holder: Element, secret: bool, is_open: bool) -> Self {
        Self { action, node: holder.node, holder, keys: Keys { secret, strict: false }, is_open, is_lost: false }
    }

    async fn send(&mut self, down: &[Stroke], up: &[Stroke]) -> Result<()> {
        let (action, node) = (self.action, std::mem::take(&mut self.node));
        let strokes = if self.is_open { [down, up].concat() } else { down.to_vec() };
        if self.is_lost {
            // It may have gone to another frame, or to the browser's own controls.
            let holder = focused(&action.permit).await?;
            if holder.permit.document() == self.holder.permit.document() {
                return Err(lost(&self.holder));
            }
            self.holder = holder;
        }
        if !action.keys_in(&self.holder, node, self.keys, &strokes).await? {
            // The first key is for the element that was meant. Later ones follow the focus.
            if node == 0 {
                self.holder = focused(&action.permit).await?;
            }
            action.keys(&self.holder, self.keys, &strokes).await?;
        }
        if self.is_open {
            return Ok(());
        }
        // A key can move the focus into a frame that must not even see it come up.
        let (document, any) = (&self.holder.permit, json!({ "node": 0, "secret": true }));
        let is_tab = down.iter().any(|stroke| stroke.params()["key"] == "Tab");
        self.is_lost = is_tab && unless_gone(document.probe("tabbed", json!({})).await)? == Some(false);
        if !self.is_lost && unless_gone(document.probe("guardKeys", any).await)? == Some(true) {
            action.send(document, up, Point::default()).await?;
        }
        Ok(())
    }
}
