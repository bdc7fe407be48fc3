//! A value that a page logged.
//!
//! An event previews only an object's first few members, one level deep. The rest is fetched when
//! the message is shown, without running any of the page's code.

use std::fmt;

use tablatch_page::clip;

use crate::cdp;

pub(crate) const MAX_TEXT_CHARS: usize = 2_000;
const MAX_NAME_CHARS: usize = 80;
const MAX_MEMBERS: usize = 30;
const MAX_MEMBER_CHARS: usize = 300;

#[derive(Clone)]
pub enum Logged {
    /// A string.
    Text(String),
    /// Anything else that has no members worth showing: a number, a date, an error, an element.
    Plain(String),
    Object(Object),
}

#[derive(Clone, Default)]
pub struct Object {
    /// Its class, where that is news.
    class: String,
    is_array: bool,
    members: Vec<(String, Logged)>,
    /// It has members that are not listed.
    partial: bool,
    handle: Option<String>,
}

impl Logged {
    pub(crate) fn plain(text: &str) -> Self {
        Self::Plain(clip(text, MAX_TEXT_CHARS + 1).to_owned())
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Plain(text) => Some(text),
            Self::Object(_) => None,
        }
    }

    pub fn object(&mut self) -> Option<&mut Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    fn new(kind: &str, subtype: &str, description: &str) -> Self {
        match (kind, subtype) {
            ("string", _) => Self::Text(clip(description, MAX_TEXT_CHARS + 1).to_owned()),
            ("function", _) => Self::plain("function"),
            ("accessor", _) => Self::plain("(getter)"),
            // An element's members are not shown, since they hold what was typed into it.
            ("object", "" | "array" | "typedarray" | "map" | "set" | "proxy" | "promise") => {
                let is_common = description == "Object" || description.starts_with("Array(");
                Self::Object(Object {
                    class: name(if is_common { "" } else { description }),
                    is_array: subtype.ends_with("array"),
                    partial: true,
                    ..Object::default()
                })
            }
            _ => Self::plain(description),
        }
    }
}

impl From<cdp::RemoteObject> for Logged {
    fn from(remote: cdp::RemoteObject) -> Self {
        let description = match (remote.value, remote.description) {
            (serde_json::Value::String(text), _) | (_, Some(text)) => text,
            _ if remote.r#type == "undefined" => remote.r#type.clone(),
            (value, None) => value.to_string(),
        };
        let mut logged = Self::new(&remote.r#type, &remote.subtype, &description);
        if let Some(object) = logged.object() {
            let has_own_members = matches!(&*remote.subtype, "" | "array");
            object.handle = remote.object_id.filter(|_| has_own_members);
            remote.preview.into_iter().for_each(|seen| object.preview(seen));
        }
        logged
    }
}

impl Object {
    fn preview(&mut self, preview: cdp::Preview) {
        let properties = preview.properties.iter().map(|property| {
            let value = Logged::new(&property.r#type, &property.subtype, &property.value);
            (name(&property.name), value)
        });
        let entries = preview.entries.iter().map(|entry| {
            let key = entry.key.as_ref().map(|key| name(&key.description));
            let value = Logged::new(&entry.value.r#type, "", &entry.value.description);
            (key.unwrap_or_default(), value)
        });
        self.members = if preview.entries.is_empty() {
            properties.take(MAX_MEMBERS).collect()
        } else {
            entries.take(MAX_MEMBERS).collect()
        };
        self.partial = preview.overflow || preview.properties.len() > MAX_MEMBERS;
    }

    /// The debugger's name for the object, if asking for its members would tell more.
    pub fn wants(&self) -> Option<&str> {
        let is_vague = |(_, member): &(String, Logged)| is_vague(member);
        let handle = self.handle.as_deref();
        handle.filter(|_| self.partial || self.members.iter().any(is_vague))
    }

    /// Takes the members as they are now, but keeps the values that were seen when it was logged.
    pub fn fill(&mut self, properties: cdp::Properties) {
        let mut seen = std::mem::take(&mut self.members);
        let was_whole = !self.partial;
        let mut own = properties.result.into_iter().filter(|own| own.enumerable);
        for property in own.by_ref().take(MAX_MEMBERS) {
            let now = property.value.map_or(Logged::plain("(getter)"), Logged::from);
            match seen.iter_mut().find(|(old, _)| *old == name(&property.name)) {
                Some((_, member)) if is_vague(member) => *member = now,
                None if !was_whole => seen.push((name(&property.name), now)),
                _ => {}
            }
        }
        (self.members, self.partial) = (seen, own.next().is_some());
    }

    pub fn inner(&mut self) -> impl Iterator<Item = &mut Self> {
        self.members.iter_mut().filter_map(|(_, value)| value.object())
    }
}

fn name(text: &str) -> String {
    clip(text, MAX_NAME_CHARS).to_owned()
}

/// A preview names an inner object without opening it, and shortens a long string.
fn is_vague(member: &Logged) -> bool {
    member.text().is_none_or(|text| text.contains('…'))
}

impl fmt::Display for Logged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = match self {
            Self::Text(text) if clip(text, MAX_MEMBER_CHARS) != text => {
                return write!(f, "'{}…'", clip(text, MAX_MEMBER_CHARS));
            }
            Self::Text(text) => return write!(f, "'{text}'"),
            Self::Plain(text) => return f.write_str(text.lines().next().unwrap_or_default()),
            Self::Object(object) => object,
        };
        let members = object.members.iter().map(|(name, value)| {
            if name.is_empty() || (object.is_array && name.parse::<u32>().is_ok()) {
                value.to_string()
            } else {
                format!("{name}: {value}")
            }
        });
        let more = object.partial.then(|| "…".to_owned());
        let members = Vec::from_iter(members.chain(more)).join(", ");
        let gap = if object.class.is_empty() { "" } else { " " };
        let (open, close) = if object.is_array { ('[', ']') } else { ('{', '}') };
        write!(f, "{}{gap}{open}{members}{close}", object.class)
    }
}
