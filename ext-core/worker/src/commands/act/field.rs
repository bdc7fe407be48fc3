//! What a field is, the person's yes for a secret one, and reading it back.

use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use tablatch_input::{Chord, Point, Stroke};
use tablatch_protocol::{Code, Error, Level};

use super::{
    action::Action,
    aim::Purpose,
    hands::{self, Fault},
};
use crate::{
    Result,
    consent::{self, Confirmation},
    view::Element,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    /// The control itself, when the target is its label or its wrapper.
    pub node: u32,
    /// An input's type, or `textarea`, `select-one`, `select-multiple`, `radios`, `rich` or `code`. Else empty.
    pub kind: String,
    pub secret: bool,
    /// Empty for a secret.
    pub value: String,
    /// In UTF-16 units.
    pub length: usize,
    pub max_length: i64,
    pub read_only: bool,
    pub checked: Option<bool>,
    pub mixed: bool,
    /// Of a select, or of an input's datalist.
    pub options: Vec<Entry>,
    pub mac: bool,
}

/// An option of a select, or an entry in a list that the page draws.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub node: u32,
    pub stamp: u32,
    /// Its role says that it is an entry.
    pub marked: bool,
    /// Its list allows several choices.
    pub toggles: bool,
    pub label: String,
    pub value: Option<String>,
    pub disabled: bool,
    pub selected: bool,
}

impl Field {
    pub async fn of(element: &Element) -> Result<Self> {
        element.permit.probe("field", json!({ "node": element.node })).await
    }

    /// `None` if the page has since taken the field away.
    pub async fn after(element: &Element) -> Result<Option<Self>> {
        match Self::of(element).await {
            Err(error) if error.code == Code::StaleRef => Ok(None),
            field => field.map(Some),
        }
    }

    pub fn is_editor(&self) -> bool {
        matches!(self.kind.as_str(), "rich" | "code")
    }

    pub fn is_multiline(&self) -> bool {
        self.is_editor() || self.kind == "textarea"
    }

    pub fn takes_text(&self) -> bool {
        self.is_multiline()
            || matches!(self.kind.as_str(), "text" | "search" | "email" | "url" | "tel" | "password" | "number")
    }

    /// One of this system's shortcuts, which editors bind for themselves.
    pub fn shortcut(&self, usual: &str, on_mac: &str) -> Vec<Stroke> {
        let chord = if self.mac { on_mac } else { usual }.parse::<Chord>();
        chord.iter().map(Chord::strokes).flat_map(|(down, up)| [down, up].concat()).collect()
    }

    /// Gets the person's yes before `payload` is written to a secret field.
    pub async fn confirm_write(&self, element: &Element, payload: &str) -> Result<()> {
        match self.secret {
            true => confirm(element, self.node, Vec::new(), &[payload]).await,
            false => Ok(()),
        }
    }
}

/// Below `full`, asks the person for this one payload in this one field.
pub async fn confirm(element: &Element, node: u32, files: Vec<(String, usize)>, payload: &[&str]) -> Result<()> {
    let permit = &element.permit;
    if permit.level() >= Level::Full {
        return Ok(());
    }
    let digest = payload.iter().fold(Sha256::new().chain_update(permit.call().method), |digest, part| {
        digest.chain_update(part.len().to_le_bytes()).chain_update(part)
    });
    let confirmation = Confirmation {
        place: permit.place(),
        document: permit.document(),
        node,
        field: &element.label(),
        files,
        digest: hex::encode(digest.finalize()),
    };
    consent::confirm(permit.call(), confirmation).await
}

/// Which keys the probe's guard lets through.
#[derive(Clone, Copy)]
pub struct Keys {
    /// They may go to a secret field.
    pub secret: bool,
    /// All must go to the element. Otherwise the page may move the focus on after the first.
    pub strict: bool,
}

impl Action {
    /// Focuses an element, with the caret at the `end` or over `all` of its text.
    pub(super) async fn focus(&self, element: &Element, caret: Option<&str>) -> Result<()> {
        self.approach(element, Purpose::Keys).await?;
        self.commit()?;
        let args = json!({ "node": element.node, "stamp": element.stamp, "caret": caret });
        match element.permit.probe::<String>("focus", args).await?.as_str() {
            "taken" => Ok(()),
            "readonly" => Err(Error::new(Code::Disabled, format!("{} is read-only", element.label()))
                .hint("click it to open its picker, and choose there")),
            _ => Err(Error::new(Code::Disabled, format!("{} does not take the focus", element.label()))
                .hint("click it instead")),
        }
    }

    /// Sends keys to an element that has the focus.
    pub(super) async fn keys(&self, element: &Element, keys: Keys, strokes: &[Stroke]) -> Result<()> {
        match self.keys_in(element, element.node, keys, strokes).await? {
            true => Ok(()),
            false => Err(lost(element)),
        }
    }

    /// Sends keys to `node` in an element's document, or with 0 to whatever has the focus there.
    /// If the focus is in another document, it sends nothing and returns false.
    pub(super) async fn keys_in(&self, element: &Element, node: u32, keys: Keys, strokes: &[Stroke]) -> Result<bool> {
        let (document, label) = (&element.permit, element.label());
        let args = json!({
            "node": node, "strict": keys.strict,
            "secret": keys.secret || document.level() >= Level::Full,
        });
        let ((), is_here) =
            futures::future::try_join(self.ready(document), document.probe::<bool>("guardKeys", args)).await?;
        if !is_here {
            return Ok(false);
        }
        self.send(document, strokes, Point::default()).await?;
        let Some(verdict) = hands::verdict(document).await? else {
            return Ok(true);
        };
        match verdict.fault {
            None if verdict.landed == 0 => Err(Action::unconfirmed("the key")),
            None => Ok(true),
            Some(Fault::Missed) => Err(lost(element)),
            Some(Fault::Stale) => Err(Error::new(Code::StaleRef, format!("{label} changed, so keys were held back"))
                .hint("take a new snapshot")),
            Some(Fault::Secret) => {
                Err(Error::new(Code::Denied, "the focus moved to a secret field, so keys were held back")
                    .hint("name that field as the target"))
            }
        }
    }
}

pub fn lost(element: &Element) -> Error {
    let message = format!("the page moved the focus from {}, so keys were held back", element.label());
    Error::new(Code::ValueRejected, message).hint("look at the page")
}
