//! Single input events, and how the DevTools Protocol spells them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Chord;

/// CSS pixels from the corner of a viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    /// The point that lies `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        Self { x: self.x + (other.x - self.x) * share, y: self.y + (other.y - self.y) * share }
    }

    pub fn distance(self, other: Self) -> f64 {
        (other.x - self.x).abs().max((other.y - self.y).abs())
    }
}

/// The values are the bits of `MouseEvent.buttons`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MouseButton {
    #[default]
    None = 0,
    Left = 1,
    Right = 2,
    Middle = 4,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mouse {
    pub at: Point,
    pub button: MouseButton,
    pub modifiers: u8,
}

impl Mouse {
    /// A move to the point, then `count` clicks.
    pub fn clicks(self, count: u8) -> Vec<Stroke> {
        let approach = Stroke::Move(Self { button: MouseButton::None, ..self });
        let clicks = (1..=count).flat_map(|nth| [Stroke::Press(self, nth), Stroke::Release(self, nth)]);
        std::iter::once(approach).chain(clicks).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stroke {
    Move(Mouse),
    /// With the click's number in a double or triple click.
    Press(Mouse, u8),
    Release(Mouse, u8),
    KeyDown(Chord),
    KeyUp(Chord),
    /// Text that arrives whole, as from an input method.
    Insert(String),
}

impl Stroke {
    pub fn method(&self) -> &'static str {
        match self {
            Self::Move(_) | Self::Press(..) | Self::Release(..) => "Input.dispatchMouseEvent",
            Self::KeyDown(_) | Self::KeyUp(_) => "Input.dispatchKeyEvent",
            Self::Insert(_) => "Input.insertText",
        }
    }

    pub fn params(&self) -> Value {
        let mouse = |kind: &str, mouse: &Mouse, count: u8, held: MouseButton| {
            json!({
                "type": kind, "x": mouse.at.x, "y": mouse.at.y, "modifiers": mouse.modifiers,
                "button": mouse.button, "buttons": held as u8, "clickCount": count,
                // Some libraries take a press with no pressure for a screen reader's.
                "force": if held == MouseButton::None { 0.0 } else { 0.5 },
            })
        };
        let key = |kind: &str, chord: &Chord, text: Option<&str>, command: Option<&str>| {
            json!({
                "type": kind, "key": chord.key, "code": chord.code, "modifiers": chord.modifiers,
                "windowsVirtualKeyCode": chord.key_code, "text": text.unwrap_or_default(),
                "commands": Vec::from_iter(command),
            })
        };
        match self {
            Self::Move(at) => mouse("mouseMoved", at, 0, at.button),
            Self::Press(at, count) => mouse("mousePressed", at, *count, at.button),
            Self::Release(at, count) => mouse("mouseReleased", at, *count, MouseButton::None),
            Self::KeyDown(chord) => {
                let kind = chord.text().map_or("rawKeyDown", |_| "keyDown");
                key(kind, chord, chord.text(), chord.command())
            }
            Self::KeyUp(chord) => key("keyUp", chord, None, None),
            Self::Insert(text) => json!({ "text": text }),
        }
    }

    /// A key for each character. Line breaks and tabs are inserted, so that they neither submit nor
    /// move the focus, and so is what takes two UTF-16 units, which no key event carries.
    pub fn typing(c: char) -> Vec<Self> {
        if c.is_control() || c.len_utf16() > 1 {
            return vec![Self::Insert(c.to_string())];
        }
        let key = Chord::typing(c);
        vec![Self::KeyDown(key.clone()), Self::KeyUp(key)]
    }

    /// All of `text` in one edit, between the key events that suggestion lists listen for.
    pub fn filling(text: &str) -> Vec<Self> {
        let last = text.chars().next_back().filter(|c| !c.is_control() && c.len_utf16() == 1);
        vec![
            Self::KeyDown(Chord::unidentified()),
            Self::Insert(text.to_owned()),
            Self::KeyUp(last.map_or_else(Chord::unidentified, Chord::typing)),
        ]
    }
}
