//! `fill`: setting fields, and reading each back.

use futures::FutureExt;
use serde_json::json;
use tablatch_input::{
    Chord, Stroke,
    value::{self, Fit},
};
use tablatch_page::quote;
use tablatch_protocol::{Code, Error, Level, Reply, commands::Fill, values};

use super::{
    action::Action,
    aim,
    field::{Field, Keys},
    hands::unless_gone,
};
use crate::{
    Result,
    chrome::Json,
    gate::Permit,
    view::{self, Element},
};

const MAX_FIELDS: usize = 200;
const MAX_VALUE_BYTES: usize = 1 << 20;
pub const MAX_ECHO_CHARS: usize = 120;
const MAX_SLIDER_STEPS: usize = 1_000;

/// The inputs that take no text from keys, with the form of their values.
const PICKERS: [(&str, &str); 7] = [
    ("date", "2024-12-31"),
    ("time", "23:59"),
    ("datetime-local", "2024-12-31T23:59"),
    ("month", "2024-12"),
    ("week", "2024-W52"),
    ("color", "#00ff88"),
    ("range", "a number on one of its steps"),
];

pub async fn fill(permit: &Permit, Fill { target, value, pick, fields, enter, .. }: Fill) -> Result<Reply> {
    let fields = match (target, value.or_else(|| pick.clone()), fields) {
        (Some(target), Some(value), None) => vec![values::Field { target, value, pick }],
        (None, None, Some(fields)) if (1..=MAX_FIELDS).contains(&fields.0.len()) => fields.0,
        _ => {
            return Err(Error::new(
                Code::BadRequest,
                format!("fill takes target and value, or fields with 1 to {MAX_FIELDS} entries"),
            ));
        }
    };
    if fields.iter().any(|field| field.value.len() > MAX_VALUE_BYTES) {
        return Err(Error::new(Code::TooLarge, "a value may be up to 1 MB"));
    }
    let action = Action::new(permit);
    let work = async {
        let mut done: Vec<String> = Vec::new();
        for (at, values::Field { target, value, pick }) in fields.iter().enumerate() {
            // Each is looked up in its turn: one field can bring up or redraw the next.
            let one = async {
                let element = view::resolve(permit, target, Level::Act).await?;
                done.push(action.fill(&element, &aim::name(&element, target), value, pick.as_deref()).await?);
                if enter && at + 1 == fields.len() {
                    // The click on a suggestion can take the focus away.
                    done.push(action.press(element, &Chord::enter(), 1, pick.is_some()).await?);
                }
                Ok(())
            };
            one.await.map_err(|error: Error| match done.len() {
                0 => error,
                _ => Error { message: format!("{} (before that: {})", error.message, done.join("; ")), ..error },
            })?;
        }
        Ok(done.join("\n"))
    };
    action.run(work.boxed_local()).await
}

impl Action {
    async fn fill(&self, element: &Element, name: &str, value: &str, pick: Option<&str>) -> Result<String> {
        let field = Field::of(element).await?;
        self.attempts(format!("was filling {name}"));
        if field.checked.is_some() {
            let wanted = value::switch(value).ok_or_else(|| rejected(format!("{name} takes true or false")))?;
            return self.set_checked(element, &field, name, wanted).await;
        }
        if let Some((_, form)) = PICKERS.iter().find(|(kind, _)| *kind == field.kind) {
            return self.set_value(element, &field, name, value.trim(), form).await;
        }
        match (field.takes_text(), element.role) {
            (true, _) => match pick {
                Some(pick) => self.type_and_pick(element, &field, name, value, pick).await,
                None => {
                    let text = self.write(element, &field, value).await?;
                    self.read_back(element, name, &text).await
                }
            },
            _ if field.kind == "file" => Err(rejected(format!("{name} takes files")).hint("use upload")),
            (_, "slider" | "spinbutton") => self.slide(element, &field, name, value).await,
            (_, role)
                if field.kind.starts_with("select")
                    || matches!(role, "combobox" | "listbox" | "radiogroup")
                    || field.kind == "radios" =>
            {
                self.select(element, &field, name, &[pick.unwrap_or(value).to_owned()]).await
            }
            _ => Err(Error::new(Code::BadRequest, format!("{} is not a field", element.label()))
                .hint(r#"use select for a list, or click, as in radio "No" in "Newsletter""#)),
        }
    }

    /// Replaces a field's text, waits for the page, and returns the text as it was given to the field.
    pub(super) async fn write(&self, element: &Element, field: &Field, value: &str) -> Result<String> {
        let mut text = value::for_field(value, field.is_multiline());
        if field.kind == "number" {
            text = text.trim().to_owned();
            if sanitized(element, &text).await? != text {
                return Err(rejected(format!("{} takes a number such as -1234.5", element.label())));
            }
        }
        field.confirm_write(element, &text).await?;
        let keys = Keys { secret: field.secret, strict: true };
        self.focus(element, Some(if field.kind == "code" { "kept" } else { "all" })).await?;
        if field.is_editor() {
            self.keys(element, keys, &field.shortcut("Control+a", "Meta+a")).await?;
        }
        if text.is_empty() {
            self.keys(element, keys, &field.shortcut("Delete", "Delete")).await?;
        } else if !self.paste(element, field, &text).await? {
            self.keys(element, keys, &Stroke::filling(&text)).await?;
        }
        self.settle().await?;
        Ok(text)
    }

    /// An editor indents, closes brackets or submits as text is typed, and takes a paste as it is.
    pub(super) async fn paste(&self, element: &Element, field: &Field, text: &str) -> Result<bool> {
        if field.kind != "code" && !(field.kind == "rich" && text.contains('\n')) {
            return Ok(false);
        }
        self.ready(&element.permit).await?;
        let args = json!({ "node": element.node, "type": "paste", "text": text, "rich": field.kind == "rich" });
        Ok(element.permit.probe::<Option<String>>("transfer", args).await?.is_some())
    }

    /// A code editor draws only some of its lines, but hands over all that is selected to a copy.
    async fn code_in(&self, element: &Element, field: &Field) -> Result<Option<String>> {
        let keys = Keys { secret: false, strict: true };
        self.keys(element, keys, &field.shortcut("Control+a", "Meta+a")).await?;
        let text = element.permit.probe("transfer", json!({ "node": element.node, "type": "copy" })).await?;
        self.keys(element, keys, &field.shortcut("Control+End", "Meta+ArrowDown")).await?;
        Ok(text)
    }

    pub(super) async fn read_back(&self, element: &Element, name: &str, wanted: &str) -> Result<String> {
        let Some(mut field) = Field::after(element).await? else {
            return Ok(format!("filled {name}, which then left the page"));
        };
        if field.secret {
            return match (field.length, wanted.encode_utf16().count()) {
                (held, wanted) if held == wanted => Ok(format!("filled {name} ({held} characters)")),
                (held, wanted) if held > wanted => {
                    Ok(format!("filled {name}; the page made {held} characters of the {wanted}"))
                }
                (held, wanted) => Err(rejected(format!("{name} took {held} of {wanted} characters")).hint(BY_KEYS)),
            };
        }
        if field.kind == "code" {
            let code = unless_gone(self.code_in(element, &field).await)?.flatten();
            field.value = value::for_field(code.as_deref().unwrap_or(&field.value), true);
        }
        let held = quote(&field.value, MAX_ECHO_CHARS);
        let fit = match field.kind.as_str() {
            "rich" => value::fit_rich(wanted, &field.value),
            // With nothing selected, a copy takes the line and its end.
            "code" if wanted.is_empty() => value::fit(wanted, field.value.trim_end_matches('\n')),
            _ => value::fit(wanted, &field.value),
        };
        match fit {
            Fit::Same => Ok(format!("filled {name}")),
            Fit::Reformatted => Ok(format!("filled {name}; the page made it {held}")),
            Fit::Different if field.max_length == field.length as i64 => {
                Err(rejected(format!("{name} takes {} characters at most, and now holds {held}", field.length))
                    .hint(BY_KEYS))
            }
            Fit::Different => Err(rejected(format!("{name} now holds {held}, not the value given")).hint(BY_KEYS)),
        }
    }

    async fn set_value(&self, element: &Element, field: &Field, name: &str, value: &str, form: &str) -> Result<String> {
        // The browser would empty the field, or move to the nearest step, without a word.
        let stored = sanitized(element, value).await?;
        let is_kept = match field.kind.as_str() {
            "range" | "color" => value::fit(value, &stored) != Fit::Different,
            _ => stored.is_empty() == value.is_empty(),
        };
        if !is_kept {
            return Err(rejected(format!("{name} takes a value of the form: {form}; it was left as it was")));
        }
        field.confirm_write(element, value).await?;
        self.focus(element, Some("kept")).await?;
        self.set(element, json!({ "value": stored })).await?;
        self.read_back(element, name, &stored).await
    }

    /// Sets a value or a selection that keys cannot, and waits for the page.
    pub(super) async fn set(&self, element: &Element, mut args: serde_json::Value) -> Result<()> {
        (args["node"], args["stamp"]) = (element.node.into(), element.stamp.into());
        unless_gone(element.permit.probe::<Json>("set", args).await)?;
        self.settle().await
    }

    /// Steps a slider that the page draws itself with the arrow keys.
    async fn slide(&self, element: &Element, field: &Field, name: &str, value: &str) -> Result<String> {
        let number = |text: &str| serde_json::from_str::<f64>(text).ok();
        let wanted = number(value).ok_or_else(|| rejected(format!("{name} takes a number")))?;
        self.focus(element, None).await?;
        let mut now = number(&field.value);
        let rises = now < Some(wanted);
        let key = if rises { "ArrowUp" } else { "ArrowDown" };
        for _ in 0..MAX_SLIDER_STEPS {
            if now == Some(wanted) || (now < Some(wanted)) != rises {
                break;
            }
            self.keys(element, Keys { secret: false, strict: true }, &field.shortcut(key, key)).await?;
            if std::mem::replace(&mut now, number(&Field::of(element).await?.value)) == now {
                break;
            }
        }
        self.settle().await?;
        self.read_back(element, name, value.trim()).await
    }
}

const BY_KEYS: &str = "type sends a key for each character, which some masks and split fields need";

pub fn rejected(message: String) -> Error {
    Error::new(Code::ValueRejected, message)
}

async fn sanitized(element: &Element, value: &str) -> Result<String> {
    element.permit.probe("sanitize", json!({ "node": element.node, "value": value })).await
}
