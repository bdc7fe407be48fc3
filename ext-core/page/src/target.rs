//! The ways in which an agent names an element.

use tablatch_protocol::{Code, Error};

use crate::{quote, role, selector::guard};

const MOST_BYTES: usize = 4_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Ref(u64),
    Point(f64, f64),
    Named(Named),
    /// Safe to run: it cannot test a secret.
    Selector(String),
    /// Such as `Save` or `main`: a name if the page has it, and otherwise perhaps a selector.
    Bare(Named, String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Named {
    pub role: Option<&'static str>,
    pub name: Option<String>,
    /// The name was printed cut, so only its start is known.
    pub cut: bool,
    /// Text in the row, card or dialog around it.
    pub within: Option<String>,
}

impl Named {
    /// Whether it can mean an element that is not a control.
    pub fn needs_text(&self) -> bool {
        !self.role.is_some_and(role::is_control)
    }
}

/// The number in a ref such as `e5`.
pub fn reference(target: &str) -> Option<u64> {
    let first = target.split_whitespace().next()?;
    let digits = first.strip_prefix('@').unwrap_or(first).strip_prefix('e')?;
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

pub(crate) fn bad(message: impl Into<String>) -> Error {
    Error::new(Code::BadRequest, message)
        .hint(r#"a target is a ref (e5), a role and name (button "Save"), a point (120,340) or a CSS selector"#)
}

pub fn parse(target: &str) -> Result<Target, Error> {
    let target = target.trim();
    if target.is_empty() || target.len() > MOST_BYTES {
        return Err(bad(format!("a target has 1 to {MOST_BYTES} bytes")));
    }
    // A whole line copied from a snapshot is its ref.
    if let Some(number) = reference(target) {
        return Ok(Target::Ref(number));
    }
    let coordinate = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    if let Some((x, y)) = target.split_once(',')
        && let (Some(x), Some(y)) = (coordinate(x), coordinate(y))
    {
        return Ok(Target::Point(x, y));
    }
    if let Some(named) = named(target)? {
        return Ok(Target::Named(named));
    }
    let is_selector = target.starts_with(['#', '.', '[', '*', ':'])
        || target.contains(['[', '>', '='])
        || target.contains(":has-text(")
        || target.contains(":contains(");
    let bare = match role::named(target).filter(|role| *role == target) {
        Some(role) => Named { role: Some(role), ..Named::default() },
        None => Named { name: Some(target.to_owned()), ..Named::default() },
    };
    match guard(target) {
        Ok(selector) if is_selector => Ok(Target::Selector(selector)),
        Ok(selector) => Ok(Target::Bare(bare, selector)),
        Err(error) if is_selector => Err(error),
        Err(_) => Ok(Target::Named(bare)),
    }
}

const OPENING: [char; 3] = ['"', '\'', '“'];

/// `role "name" in "text"`, where each part may be missing.
fn named(target: &str) -> Result<Option<Named>, Error> {
    let Some(start) = target.find(OPENING) else {
        return Ok(None);
    };
    let (head, mut rest) = target.split_at(start);
    if head.contains(['[', '(']) || !(head.is_empty() || head.ends_with(' ') || role::named(head).is_some()) {
        return Ok(None);
    }
    let mut named = Named::default();
    let head = head.trim();
    if let Some(head) = head.strip_suffix(" in") {
        named.role = role::named(head.trim());
        named.name = named.role.is_none().then(|| head.trim().to_owned());
    } else {
        if !head.is_empty() {
            let unknown = || bad(format!("{} is not a role", quote(head, 40)));
            named.role = Some(role::named(head).ok_or_else(unknown)?);
        }
        let (name, tail) = unquote(rest)?;
        named.name = Some(name);
        named.cut = tail.starts_with('…');
        // States may have been copied along with the name.
        match tail.split_once(" in ").filter(|(states, _)| !states.contains('"')) {
            Some((_, text)) => rest = text.trim(),
            None if tail.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || " -…".contains(c))
                || tail.contains('=') =>
            {
                return Ok(Some(named));
            }
            None => {
                return Err(bad(format!(
                    "{} follows the name; escape a quote inside it as \\\"",
                    quote(tail.trim(), 40)
                )));
            }
        }
    }
    // `in row "Invoice 7"` and `in Invoice 7` mean the same.
    let within = match rest.find(OPENING).filter(|&at| at == 0 || role::named(rest[..at].trim()).is_some()) {
        Some(at) => unquote(&rest[at..])?.0,
        None => rest.to_owned(),
    };
    Ok(Some(Named { within: Some(within), ..named }))
}

/// The quoted text at the start of `text`, and what follows it.
pub(crate) fn unquote(text: &str) -> Result<(String, &str), Error> {
    let mut chars = text.chars();
    let closing = chars.next().map(|opening| if opening == '“' { '”' } else { opening });
    let mut inner = String::new();
    while let Some(c) = chars.next() {
        match c {
            _ if Some(c) == closing => return Ok((inner, chars.as_str())),
            '\\' => match chars.next() {
                Some('n') => inner.push('\n'),
                Some('t') => inner.push('\t'),
                Some('u') if chars.as_str().starts_with('{') => {
                    let digits: String = chars.by_ref().skip(1).take_while(|c| *c != '}').collect();
                    inner.extend(u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32));
                }
                other => inner.extend(other),
            },
            _ => inner.push(c),
        }
    }
    Err(bad("a quote in the target is not closed"))
}
