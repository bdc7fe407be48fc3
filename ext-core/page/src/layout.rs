//! Cuts lines to what one reply may hold, and prints them.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::{
    Handle,
    outline::{Kind, Line},
};

/// How much a reply may hold, or how much some text takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub chars: usize,
    /// An estimate, which errs high on all but random letters.
    pub tokens: usize,
}

impl Size {
    /// The default snapshot: 8,000 characters and 2,500 tokens, less the lines around it.
    pub const VIEW: Self = Self { chars: 7_300, tokens: 2_150 };
    /// One reply of a longer reading. Clients cut results near 10,000 tokens.
    pub const PAGE: Self = Self { chars: 30_000, tokens: 8_500 };
    /// A list of matches or changes.
    pub const LIST: Self = Self { chars: 3_000, tokens: 900 };

    /// Tokenisers take a short word, three digits or a mark or two at a time, and other scripts by the letter.
    pub fn of(text: &str) -> Self {
        let (mut chars, mut tenths, mut previous, mut consonants) = (0, 0, b' ', 0);
        for byte in text.bytes() {
            chars += usize::from(byte & 0xc0 != 0x80);
            let is_consonant =
                byte.is_ascii_alphabetic() && !matches!(byte | 32, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
            consonants = if is_consonant { consonants + 1 } else { 0 };
            tenths += match (previous, byte) {
                // No word has many consonants in a row.
                (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') if consonants > 2 => 8,
                (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') => usize::from(is_consonant),
                (b'A'..=b'Z', b'A'..=b'Z') => 6,
                (b'0'..=b'9', b'0'..=b'9') => 4,
                (b' ', b'0'..=b'9') => 20,
                (b' ', b'a'..=b'z' | b'A'..=b'Z') => 8,
                (_, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9') => 10,
                (b' ', b' ') => 2,
                (_, b' ' | 0x80..=0xbf) => 0,
                (_, 0xc0..=0xdf) => 6,
                (_, 0xe0..=0xef) => 16,
                (_, 0xf0..) => 28,
                (b'"', _) | (_, b'"') => 5,
                _ => 7,
            };
            previous = byte;
        }
        Self { chars, tokens: tenths.div_ceil(10) }
    }

    fn of_line(line: &Line) -> Self {
        let Self { chars, tokens } = Self::of(&line.text);
        let reference = usize::from(line.handle.is_some());
        Self {
            chars: chars + line.depth * INDENT.len() + 9 * reference + 1,
            tokens: tokens + 3 * reference + usize::from(line.depth > 0),
        }
    }

    /// Takes `cost` out of what is left, if it is there.
    fn spend(&mut self, cost: Self) -> bool {
        let fits = cost.chars <= self.chars && cost.tokens <= self.tokens;
        if fits {
            (self.chars, self.tokens) = (self.chars - cost.chars, self.tokens - cost.tokens);
        }
        fits
    }
}

/// One space joins the token after it, where two would cost a token a line.
const INDENT: &str = " ";

/// The lines nearest the viewport that fit a default snapshot.
pub struct Window {
    /// With a gap wherever something is left out.
    pub lines: Vec<Line>,
    /// What [`rest`] must not repeat.
    pub shown: Shown,
    /// Whether something is left out above the viewport, in it, below it, and behind a dialog.
    pub left_out: [bool; 4],
    /// Whether most of the room is still free.
    pub sparse: bool,
}

/// The lines that the agent has been given, and how many times each.
#[derive(Clone, Debug, Default)]
pub struct Shown(BTreeMap<u64, usize>);

/// The same for a line in any reading of a page, and different for its twin in the next row.
fn key(line: &Line) -> u64 {
    let mut hasher = DefaultHasher::new();
    (line.handle, line.block, &line.text).hash(&mut hasher);
    hasher.finish()
}

pub fn window(lines: &[Line]) -> Window {
    let mut parents = Vec::with_capacity(lines.len());
    let mut open: Vec<usize> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        open.truncate(line.depth);
        parents.push(open.last().copied());
        open.push(at);
    }
    // What lies ahead is worth more than what has been scrolled past.
    let rank = |at: usize| {
        if lines[at].away < 0 { -2 * lines[at].away } else { lines[at].away }
    };
    let mut order: Vec<_> =
        (0..lines.len()).filter(|&at| !lines[at].behind && lines[at].stands_alone()).map(|at| (rank(at), at)).collect();
    order.sort_unstable();
    let mut chosen = vec![false; lines.len()];
    let mut room = Size::VIEW;
    let mut full = false;
    for (_, at) in order {
        let needed: Vec<_> = std::iter::successors(Some(at), |&at| parents[at]).take_while(|&at| !chosen[at]).collect();
        // A line that stands apart from the others may bring a gap with it.
        let apart = usize::from(at > 0 && !chosen[at - 1] && chosen.get(at + 1) != Some(&true));
        let gap = Size { chars: apart * (2 + lines[at].depth * INDENT.len()), tokens: 2 * apart };
        full = !(room.spend(gap) && needed.iter().all(|&at| room.spend(Size::of_line(&lines[at]))));
        if full {
            break;
        }
        needed.into_iter().for_each(|at| chosen[at] = true);
    }
    let sparse = !full && room.chars * 5 > Size::VIEW.chars * 3 && room.tokens * 5 > Size::VIEW.tokens * 3;
    let mut window = Window { lines: Vec::new(), shown: Shown::default(), left_out: [false; 4], sparse };
    for (line, chosen) in lines.iter().zip(chosen) {
        if chosen {
            window.lines.push(line.clone());
            *window.shown.0.entry(key(line)).or_default() += 1;
        } else if line.behind {
            window.left_out[3] = true;
        } else if line.kind != Kind::Group || line.handle.is_some() {
            window.left_out[(line.away.signum() + 1) as usize] = true;
            if window.lines.last().is_none_or(|last| last.kind != Kind::Gap) {
                let depth = line.depth.min(window.lines.last().map_or(0, |last| last.depth + 1));
                window.lines.push(Line {
                    kind: Kind::Gap,
                    text: "…".to_owned(),
                    handle: None,
                    focused: false,
                    depth,
                    ..*line
                });
            }
        }
    }
    window
}

/// The lines of the whole page that a window did not show.
pub fn rest(mut lines: Vec<Line>, Shown(mut shown): Shown) -> Vec<Line> {
    lines.retain(|line| shown.get_mut(&key(line)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    lines
}

/// The lines that a scroll brought on screen.
pub fn came_into_view(before: &[Line], mut lines: Vec<Line>) -> Vec<Line> {
    let in_view = |line: &Line| line.away == 0 && !line.behind && line.stands_alone();
    let was: BTreeSet<_> = before.iter().filter(|line| in_view(line)).map(key).collect();
    lines.retain(|line| in_view(line) && !was.contains(&key(line)));
    let least = lines.iter().map(|line| line.depth).min().unwrap_or(0);
    lines.iter_mut().for_each(|line| line.depth -= least);
    lines
}

/// How many of `lines` fit in `room`; at least one.
pub fn fitting(lines: &[Line], mut room: Size) -> usize {
    lines.iter().take_while(|line| room.spend(Size::of_line(line))).count().max(1).min(lines.len())
}

/// How many bytes of `text` fit in `room`, ending with a line where one ends.
pub fn fitting_text(text: &str, mut room: Size) -> usize {
    let pieces = text.split_inclusive('\n').flat_map(|line| crate::words::pieces(line, 2_000));
    pieces.take_while(|piece| room.spend(Size::of(piece))).map(str::len).sum()
}

/// The lines as text. `reference` gives each handle its number.
pub fn print(lines: &[Line], mut reference: impl FnMut(Handle) -> u64) -> String {
    let mut out = String::new();
    for (at, line) in lines.iter().enumerate() {
        if line.behind && at > 0 && !lines[at - 1].behind {
            out += "behind the dialog:\n";
        }
        out.extend(std::iter::repeat_n(INDENT, line.depth));
        if let Some(handle) = line.handle {
            out.extend(["e", &reference(handle).to_string(), " "]);
        }
        out.extend([&*line.text, if line.focused { " focused\n" } else { "\n" }]);
    }
    out
}
