//! Keys and chords on a US keyboard.

use std::{fmt, str::FromStr};

use crate::Stroke;

// The DevTools Protocol's bits.
pub const ALT: u8 = 1;
pub const CONTROL: u8 = 2;
pub const META: u8 = 4;
pub const SHIFT: u8 = 8;

/// Bit, key code, and names with the proper one first.
const MODIFIERS: [(u8, u8, &str); 4] = [
    (CONTROL, 17, "Control Ctrl ControlOrMeta Mod"),
    (ALT, 18, "Alt Option"),
    (META, 91, "Meta Cmd Command Super Win"),
    (SHIFT, 16, "Shift"),
];

const NAMED: [(u8, &str); 14] = [
    (8, "Backspace"),
    (9, "Tab"),
    (13, "Enter Return"),
    (27, "Escape Esc"),
    (33, "PageUp PgUp"),
    (34, "PageDown PgDn"),
    (35, "End"),
    (36, "Home"),
    (37, "ArrowLeft Left"),
    (38, "ArrowUp Up"),
    (39, "ArrowRight Right"),
    (40, "ArrowDown Down"),
    (45, "Insert Ins"),
    (46, "Delete Del"),
];

/// The character, the one with Shift, the key code, and the physical key.
const PUNCTUATION: [(char, char, u8, &str); 12] = [
    (' ', ' ', 32, "Space"),
    (';', ':', 186, "Semicolon"),
    ('=', '+', 187, "Equal"),
    (',', '<', 188, "Comma"),
    ('-', '_', 189, "Minus"),
    ('.', '>', 190, "Period"),
    ('/', '?', 191, "Slash"),
    ('`', '~', 192, "Backquote"),
    ('[', '{', 219, "BracketLeft"),
    ('\\', '|', 220, "Backslash"),
    (']', '}', 221, "BracketRight"),
    ('\'', '"', 222, "Quote"),
];

/// A key with the modifiers that are held for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    /// As in `KeyboardEvent.key`.
    pub(crate) key: String,
    /// As in `KeyboardEvent.code`.
    pub(crate) code: String,
    pub(crate) key_code: u8,
    pub(crate) modifiers: u8,
}

fn proper(names: &str) -> &str {
    names.split(' ').next().unwrap_or(names)
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|one| one.eq_ignore_ascii_case(name))
}

/// Each key that types something, in the shape of [`PUNCTUATION`].
fn printing_keys() -> impl Iterator<Item = (char, char, u8, String)> {
    let letters = (b'A'..=b'Z').map(|code| {
        let capital = char::from(code);
        (capital.to_ascii_lowercase(), capital, code, format!("Key{capital}"))
    });
    let digits = (b'0'..=b'9')
        .zip(")!@#$%^&*(".chars())
        .map(|(code, shifted)| (char::from(code), shifted, code, format!("Digit{}", char::from(code))));
    let others = PUNCTUATION.map(|(plain, shifted, code, name)| (plain, shifted, code, name.to_owned()));
    letters.chain(digits).chain(others)
}

impl Chord {
    fn new(key: &str, code: &str, key_code: u8, modifiers: u8) -> Self {
        Self { key: key.to_owned(), code: code.to_owned(), key_code, modifiers }
    }

    /// The key that types `c`. One that a US keyboard lacks has no code, as on a touch keyboard.
    pub fn typing(c: char) -> Self {
        let found = printing_keys().find(|(plain, shifted, ..)| c == *plain || c == *shifted);
        let (plain, _, key_code, code) = found.unwrap_or((c, c, 0, String::new()));
        Self::new(&c.to_string(), &code, key_code, if c == plain { 0 } else { SHIFT })
    }

    pub fn enter() -> Self {
        Self::named("Enter", 0).expect("Enter is a named key")
    }

    /// What an input method sends before its text. Masks and hot keys know to leave it alone.
    pub fn unidentified() -> Self {
        Self::new("Unidentified", "", 229, 0)
    }

    fn modifier(name: &str) -> Option<Self> {
        let (bit, key_code, names) = MODIFIERS.iter().find(|(.., names)| is_among(name, names))?;
        Some(Self::new(proper(names), &format!("{}Left", proper(names)), *key_code, *bit))
    }

    fn named(name: &str, held: u8) -> Option<Self> {
        if let Some((key_code, names)) = NAMED.iter().find(|(_, names)| is_among(name, names)) {
            return Some(Self::new(proper(names), proper(names), *key_code, 0));
        }
        if let Some(number @ 1..=24) = name.strip_prefix(['F', 'f']).and_then(|n| n.parse::<u8>().ok()) {
            let name = format!("F{number}");
            return Some(Self::new(&name, &name, 111 + number, 0));
        }
        let mut chars = name.chars();
        let c = match (chars.next()?, chars.next()) {
            // People write Control+A for Control+a.
            (c, None) if held != 0 => c.to_ascii_lowercase(),
            (c, None) => c,
            _ => match printing_keys().find(|(.., code)| code.eq_ignore_ascii_case(name)) {
                Some((plain, ..)) => plain,
                None => return Self::modifier(name),
            },
        };
        let shifted = printing_keys().find(|(plain, ..)| *plain == c && held & SHIFT != 0);
        (!c.is_control()).then(|| Self::typing(shifted.map_or(c, |key| key.1)))
    }

    /// What the key types, if anything.
    pub fn text(&self) -> Option<&str> {
        match self.key.as_str() {
            _ if self.modifiers & !SHIFT != 0 => None,
            "Enter" => Some("\r"),
            key => (key.chars().count() == 1).then_some(key),
        }
    }

    /// The editing command that the chord stands for. On macOS the menu bar runs these, and input
    /// from the debugger never passes through it.
    pub(crate) fn command(&self) -> Option<&'static str> {
        if !matches!(self.modifiers & !SHIFT, CONTROL | META) {
            return None;
        }
        Some(match self.key.as_str() {
            "a" => "selectAll",
            "c" => "copy",
            "v" => "paste",
            "x" => "cut",
            "z" => "undo",
            "Z" => "redo",
            _ => return None,
        })
    }

    /// Whether the chord copies, cuts or pastes on any system.
    pub fn reaches_clipboard(&self) -> bool {
        match self.code.as_str() {
            "KeyC" | "KeyV" | "KeyX" => self.modifiers & (CONTROL | META) != 0,
            "Insert" => self.modifiers != 0,
            "Delete" => self.modifiers & SHIFT != 0,
            _ => false,
        }
    }

    /// Whether the key only leaves or submits a field, and so neither changes nor selects its text.
    pub fn leaves_text_alone(&self) -> bool {
        matches!(self.key.as_str(), "Tab" | "Enter" | "Escape")
    }

    /// The modifiers go down, then the key; they come up in reverse.
    pub fn strokes(&self) -> (Vec<Stroke>, Vec<Stroke>) {
        let (mut down, mut up, mut held) = (Vec::new(), Vec::new(), 0);
        let keys = MODIFIERS.iter().filter_map(|(.., names)| Self::modifier(proper(names)));
        for key in keys.filter(|key| self.modifiers & key.modifiers != 0 && key.key != self.key) {
            up.push(Stroke::KeyUp(Self { modifiers: held, ..key.clone() }));
            held |= key.modifiers;
            down.push(Stroke::KeyDown(Self { modifiers: held, ..key }));
        }
        down.push(Stroke::KeyDown(self.clone()));
        up.push(Stroke::KeyUp(self.clone()));
        up.reverse();
        (down, up)
    }
}

impl FromStr for Chord {
    /// The part that names no key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rest = match text {
            " " => "Space",
            "\n" => "Enter",
            "\t" => "Tab",
            _ => text.trim(),
        };
        let mut held = 0;
        while let Some((first, after)) = rest.split_once(['+', '-']).filter(|(_, after)| !after.is_empty()) {
            held |= Self::modifier(first.trim()).ok_or(first)?.modifiers;
            rest = after.trim();
        }
        let key = Self::named(rest, held).ok_or(rest)?;
        Ok(Self { modifiers: key.modifiers | held, ..key })
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (bit, _, names) in MODIFIERS {
            if self.modifiers & bit != 0 && proper(names) != self.key {
                write!(f, "{}+", proper(names))?;
            }
        }
        f.write_str(if self.key == " " { "Space" } else { &self.key })
    }
}
