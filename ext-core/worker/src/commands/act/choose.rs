//! `select`, and `fill`'s `pick`: choosing from the browser's lists and from those that pages draw.

use futures::FutureExt;
use serde_json::json;
use tablatch_input::value;
use tablatch_page::quote;
use tablatch_protocol::{Code, Error, Level, Reply, commands::Select};

use super::{
    action::Action,
    aim,
    field::{Entry, Field},
    fill::{MAX_ECHO_CHARS, rejected},
};
use crate::{
    Result,
    gate::Permit,
    view::{self, Element},
};

const MAX_LISTED: usize = 20;

pub async fn select(permit: &Permit, Select { target, value, .. }: Select) -> Result<Reply> {
    let action = Action::new(permit);
    let work = async {
        let element = view::resolve(permit, &target, Level::Act).await?;
        let name = aim::name(&element, &target);
        action.attempts(format!("was choosing in {name}"));
        action.select(&element, &Field::of(&element).await?, &name, &value.0).await
    };
    action.run(work.boxed_local()).await
}

fn listed<'a>(entries: impl ExactSizeIterator<Item = &'a Entry>) -> String {
    let more = entries.len().saturating_sub(MAX_LISTED);
    let labels = entries.take(MAX_LISTED).map(|entry| quote(entry.label.trim(), MAX_ECHO_CHARS));
    Vec::from_iter(labels.chain((more > 0).then(|| format!("and {more} more")))).join(", ")
}

/// The place of the one entry that `wanted` names.
fn find(entries: &[Entry], wanted: &str, name: &str) -> Result<usize> {
    let options = Vec::from_iter(entries.iter().map(|entry| (entry.label.as_str(), entry.value.as_deref())));
    let (found, wanted) = (value::choose(wanted, &options), quote(wanted, MAX_ECHO_CHARS));
    match found[..] {
        [] if entries.is_empty() => {
            Err(Error::new(Code::NotFound, format!("{name} shows no options"))
                .hint("take a snapshot, and click the entry"))
        }
        [] => {
            Err(Error::new(Code::NotFound, format!("{name} has no option {wanted}; it has {}", listed(entries.iter()))))
        }
        [at] if entries[at].disabled => Err(Error::new(Code::Disabled, format!("the option {wanted} is disabled"))),
        [at] => Ok(at),
        // A list may repeat its common choices at the top.
        [at, ..] if found.iter().all(|other| options[*other] == options[at] && options[at].1.is_some()) => Ok(at),
        _ => Err(Error::new(
            Code::Ambiguous,
            format!("{wanted} could be {}", listed(found.iter().map(|at| &entries[*at]))),
        )),
    }
}

async fn entries(element: &Element) -> Result<Vec<Entry>> {
    element.permit.probe("entries", json!({ "node": element.node })).await
}

impl Action {
    pub(super) async fn select(
        &self,
        element: &Element,
        field: &Field,
        name: &str,
        wanted: &[String],
    ) -> Result<String> {
        if field.kind.starts_with("select") {
            return self.select_native(element, field, name, wanted).await;
        }
        if wanted.is_empty() {
            return Err(Error::new(Code::BadRequest, "value names no option"));
        }
        let mut chosen = Vec::new();
        for one in wanted {
            if field.takes_text() && !field.read_only {
                chosen.push(self.type_and_pick(element, field, name, one, one).await?);
                continue;
            }
            let mut shown = entries(element).await?;
            // A click on a group of radio buttons would land on one of them.
            if !shown.iter().any(|entry| entry.marked) && field.kind != "radios" {
                self.click(element).await?;
                shown = entries(element).await?;
            }
            chosen.push(self.pick(element, name, &shown, one).await?);
        }
        Ok(chosen.join("\n"))
    }

    async fn select_native(&self, element: &Element, field: &Field, name: &str, wanted: &[String]) -> Result<String> {
        if field.kind == "select-one" && wanted.len() != 1 {
            return Err(rejected(format!("{name} takes exactly one option")));
        }
        let places: Vec<usize> = wanted.iter().map(|one| find(&field.options, one, name)).collect::<Result<_>>()?;
        field.confirm_write(element, &wanted.join("\n")).await?;
        self.focus(element, Some("kept")).await?;
        self.set(element, json!({ "options": places })).await?;
        if field.secret {
            return Ok(format!("selected an option in {name}"));
        }
        let asked = Vec::from_iter(places.iter().map(|at| &field.options[*at]));
        if let Some(now) = Field::after(element).await? {
            let held = Vec::from_iter(now.options.iter().filter(|option| option.selected));
            let lacks = |these: &[&Entry], those: &[&Entry]| {
                these.iter().any(|one| those.iter().all(|other| other.value != one.value))
            };
            if lacks(&asked, &held) || lacks(&held, &asked) {
                return Err(rejected(format!(
                    "the page did not keep the choice: {name} now has [{}]",
                    listed(held.into_iter())
                )));
            }
        }
        Ok(format!(
            "selected {} in {name}",
            if asked.is_empty() { "nothing".to_owned() } else { listed(asked.into_iter()) }
        ))
    }

    pub(super) async fn type_and_pick(
        &self,
        element: &Element,
        field: &Field,
        name: &str,
        text: &str,
        pick: &str,
    ) -> Result<String> {
        // The browser draws a datalist outside the page. Choosing from it only sets the text.
        if !field.options.is_empty() {
            let option = &field.options[find(&field.options, pick, name)?];
            let text = self.write(element, field, option.value.as_deref().unwrap_or(pick)).await?;
            return self.read_back(element, name, &text).await;
        }
        self.write(element, field, text).await?;
        let mut shown = entries(element).await?;
        // Some lists open only for a click.
        if shown.is_empty() {
            self.click(element).await?;
            shown = entries(element).await?;
        }
        self.pick(element, name, &shown, pick).await
    }

    async fn pick(&self, element: &Element, name: &str, shown: &[Entry], wanted: &str) -> Result<String> {
        let entry = &shown[find(shown, wanted, name)?];
        let label = quote(entry.label.trim(), MAX_ECHO_CHARS);
        // Where several can be chosen, a second click would take the choice back.
        if entry.selected && entry.toggles {
            return Ok(format!("{label} was already selected in {name}"));
        }
        let option = view::describe(&element.permit, entry.node).await?;
        self.click(&Element { stamp: entry.stamp, frames: element.frames.clone(), ..option }).await?;
        let now = Field::after(element).await?;
        let shows = |field: &Field| {
            let first_line = entry.label.trim().lines().next().unwrap_or_default();
            field.value.contains(first_line) && element.role != "listbox" && field.kind != "radios"
        };
        let is_marked = async || {
            entries(element).await.is_ok_and(|all| all.iter().any(|one| one.selected && one.label == entry.label))
        };
        Ok(match now {
            Some(field) if shows(&field) || is_marked().await => {
                format!("selected {label} in {name}")
            }
            // Many lists show the choice beside the field, where the reply's lines have it.
            _ => format!("clicked the option {label}; {name} itself does not show it"),
        })
    }
}
