//! Comparing what a field holds with what was asked for.

/// How a field's text stands to the text that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Same,
    /// The same value in the page's own spelling, such as a phone number with brackets.
    Reformatted,
    Different,
}

/// Text with its line ends as a field stores them. A one-line field gets spaces, as from a paste.
pub fn for_field(text: &str, multiline: bool) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if multiline { text } else { text.trim_end_matches('\n').replace('\n', " ") }
}

pub fn fit(wanted: &str, held: &str) -> Fit {
    if wanted == held {
        return Fit::Same;
    }
    let same = match (amount(wanted), amount(held)) {
        // A mask that reads 12 as 0.12 keeps every digit and changes the value.
        (Some(wanted), Some(held)) if wanted.1 || held.1 => wanted.0 == held.0,
        _ => essence(wanted) == essence(held),
    };
    if same && !held.is_empty() { Fit::Reformatted } else { Fit::Different }
}

/// Like [`fit`] for rich text, where markup decides the blank lines and the kind of space.
pub fn fit_rich(wanted: &str, held: &str) -> Fit {
    let lines = |text: &str| -> Vec<String> {
        let filled = text.lines().filter(|line| !line.trim().is_empty());
        filled.map(|line| line.replace('\u{a0}', " ")).collect()
    };
    if lines(wanted) == lines(held) { Fit::Same } else { fit(wanted, held) }
}

/// Without case, and without the marks that masks add and drop.
fn essence(text: &str) -> String {
    let kept = text.chars().filter(|c| !c.is_whitespace() && !"()-/.,:_+".contains(*c));
    kept.flat_map(char::to_lowercase).collect()
}

/// A number in its shortest spelling, and whether it had a sign, a fraction or a unit.
fn amount(text: &str) -> Option<(String, bool)> {
    let bare: String = text.chars().filter(|c| !c.is_whitespace() && !"$€£¥%".contains(*c)).collect();
    let (sign, digits) = bare.strip_prefix('-').map_or(("", &*bare), |rest| ("-", rest));
    // A comma before one or two last digits is a decimal mark; any other groups thousands.
    let digits = match digits.rsplit_once(',') {
        Some((whole, part)) if part.len() < 3 && !part.contains('.') => {
            format!("{}.{part}", whole.replace('.', ""))
        }
        _ => digits.replace(',', ""),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let is_number = !digits.is_empty() && whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
    is_number.then(|| {
        let shortest = format!("{sign}{}.{}", whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        (shortest, !sign.is_empty() || digits.contains('.') || text.contains(['$', '€', '£', '¥', '%']))
    })
}

/// A checkbox's state as people write it.
pub fn switch(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "1" | "checked" => Some(true),
        "false" | "off" | "no" | "0" | "unchecked" => Some(false),
        _ => None,
    }
}

/// The options, given as label and value, that `wanted` names best. More than one is a tie.
pub fn choose(wanted: &str, options: &[(&str, Option<&str>)]) -> Vec<usize> {
    let fold = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
    let folded = fold(wanted);
    let rank = |(label, value): &(&str, Option<&str>)| {
        let loose = fold(label);
        // A part counts only as whole words: "Niger" does not name "Nigeria".
        let is_part = loose.match_indices(&folded).any(|(at, part)| {
            !loose[..at].ends_with(char::is_alphanumeric)
                && !loose[at + part.len()..].starts_with(char::is_alphanumeric)
        });
        let ways = [
            label.trim() == wanted.trim(),
            *value == Some(wanted),
            loose == folded,
            value.is_some_and(|value| fold(value) == folded),
            is_part && !folded.is_empty(),
        ];
        ways.iter().position(|holds| *holds)
    };
    let ranks: Vec<_> = options.iter().map(rank).collect();
    let best = ranks.iter().flatten().min().copied();
    (0..options.len()).filter(|at| best.is_some() && ranks[*at] == best).collect()
}
