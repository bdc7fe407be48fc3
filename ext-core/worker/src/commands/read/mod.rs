//! The commands that read a page.

mod scroll;
mod wait;

pub use scroll::scroll;
use serde_json::json;
use tablatch_page::{
    fence,
    layout::Size,
    outline::Options,
    prose::{self, Part},
    table::{self, Table},
};
use tablatch_protocol::{Code, Error, Level, Reply, commands, values::Format};
pub use wait::wait;

use crate::{
    Result,
    gate::Permit,
    view::{self, Body, Element, Reading},
};

async fn part(permit: &Permit, target: Option<&str>) -> Result<Option<Element>> {
    match target {
        Some(target) => view::resolve(permit, target, Level::Read).await.map(Some),
        None => Ok(None),
    }
}

pub async fn snapshot(permit: &Permit, params: commands::Snapshot) -> Result<Reply> {
    if let Some(after) = &params.after {
        return view::page_after(permit, after).await;
    }
    let options = Options { controls: params.controls, ..Options::default() };
    let part = part(permit, params.target.as_deref()).await?;
    if part.is_none() && !params.all {
        return view::window(permit, options).await;
    }
    let reading = Reading::of_part(permit, part.as_ref(), json!({})).await?;
    let tree = reading.tree();
    let lines = reading.lines(&tree, Options { root: Reading::root(&tree, part.as_ref())?, ..options });
    let remarks = reading.remarks(lines.is_empty());
    let mut reply = view::first_page(&reading, Body::Lines(lines, Size::PAGE));
    reply.text += &remarks;
    Ok(reply)
}

pub async fn find(permit: &Permit, params: commands::Find) -> Result<Reply> {
    if let Some(after) = &params.after {
        return view::page_after(permit, after).await;
    }
    let reading = Reading::of(permit, json!({ "texts": true })).await?;
    let (lines, count) = tablatch_page::find::find(&reading.tree(), params.text.as_deref(), params.role.as_deref())?;
    let heading = match count {
        0 => {
            return Ok(Reply::new(format!("No match in the visible page.{}", reading.remarks(false))).with("count", 0));
        }
        1 => "1 match".to_owned(),
        _ if count > lines.len() => format!("{count} matches, of which the first {} can be listed", lines.len()),
        _ => format!("{count} matches"),
    };
    let mut reply = view::first_page(&reading, Body::Lines(reading.with_lasting_handles(lines), Size::LIST));
    reply.text = format!("{heading}\n{}{}", reply.text, reading.remarks(false));
    Ok(reply.with("count", count))
}

pub async fn text(permit: &Permit, params: commands::Text) -> Result<Reply> {
    if let Some(after) = &params.after {
        return view::page_after(permit, after).await;
    }
    let element = part(permit, params.target.as_deref()).await?;
    let reading = Reading::of_part(permit, element.as_ref(), json!({ "prose": true })).await?;
    let tree = reading.tree();
    let root = Reading::root(&tree, element.as_ref())?;
    let format = params.format.unwrap_or(Format::Markdown);
    let is_main = element.is_none() && !matches!(format, Format::Csv | Format::Json);
    let part = if is_main { Part::main(&tree) } else { Part { root, trimmed: false } };
    let table = || match table::tables(&tree, root)[..] {
        [only] => Ok(Table::new(&tree, only)),
        [] => Err(Error::new(Code::NotFound, "csv and json need a table or a grid, and there is none here")
            .hint("use markdown")),
        ref all => {
            let lines: Vec<_> = all.iter().take(10).filter_map(|&at| reading.candidate(&tree, at)).collect();
            Err(Error::new(Code::Ambiguous, format!("there are {} tables", all.len()))
                .hint(format!("name one with target:\n{}", fence(&lines.join("\n")))))
        }
    };
    let text = match format {
        Format::Markdown => prose::markdown(&tree, part, permit.url()),
        Format::Plain => prose::plain(&tree, part),
        Format::Html => prose::html(&tree, part),
        Format::Csv => table()?.csv(),
        Format::Json => table()?.json(),
    };
    let remarks = reading.remarks(text.trim().is_empty());
    let mut reply = view::first_page(&reading, Body::Text(text));
    if is_main && part.leaves_out(&tree) {
        reply.text += "\nThis is the main content; target=body reads the whole page.";
    }
    reply.text += &remarks;
    Ok(reply)
}
