//! The commands about the browser as a whole: `status`, `tabs` and `cancel`.

use tablatch_page::{fence, quote};
use tablatch_protocol::{Code, Error, Level, Reply, VERSION, commands::Cancel};

use super::heading::Heading;
use crate::{Result, agents, audit, call::Call, chrome, consent, dispatch, gate, tabs};

pub fn status(call: &Call) -> Reply {
    let (_, browser) = consent::profile();
    let tab = agents::tab(call.agent()).filter(|tab| tabs::is_known(*tab)).map(tabs::handle);
    let mut text = format!(
        "connected to {} (Tablatch {VERSION}) as {}; {}",
        quote(&browser, 64),
        quote(call.agent(), 64),
        tab.as_ref().map_or("no tab yet".to_owned(), |tab| format!("your tab is {tab}")),
    );
    let trouble = audit::trouble();
    if let Some(trouble) = &trouble {
        text += &format!("\naudit: {trouble}");
    }
    let reply = Reply::new(text).with("connected", true).with("browser", browser).with("version", VERSION);
    consent::status(reply.with("agent", call.agent()).with("tab", tab).with("audit_error", trouble))
}

pub async fn list_tabs(call: &Call) -> Result<Reply> {
    consent::unpaused()?;
    let (all, active) = futures::future::try_join(chrome::tabs::all(), chrome::tabs::active()).await?;
    let (mut lines, mut rows) = (Vec::new(), Vec::new());
    for tab in &all {
        let heading = Heading::of(call, tab);
        let (mut line, mut row) = (heading.line(), heading.data());
        let level = gate::level_of(call, tab);
        if level >= Level::Read {
            line += &format!(" {level}");
            row["level"] = level.name().into();
            let in_front = active.as_ref().is_some_and(|active| active.id == tab.id);
            let opened = tabs::opener(tab.id).is_some_and(|opener| opener == call.agent());
            let current = agents::tab(call.agent()) == Some(tab.id);
            for (mark, holds) in [("active", in_front), ("yours", opened), ("current", current)] {
                if holds {
                    line += &format!(" {mark}");
                    row[mark] = true.into();
                }
            }
        }
        lines.push(line);
        rows.push(row);
    }
    Ok(Reply::new(fence(&lines.join("\n"))).with("tabs", rows))
}

pub fn cancel(call: &Call, Cancel { id }: &Cancel) -> Result<Reply> {
    let count = dispatch::cancel(|other| {
        other.agent == call.agent() && other.id.as_deref() == Some(id) && other.seq != call.caller.seq
    });
    let id = quote(id, 64);
    if count == 0 {
        return Err(Error::new(Code::NotFound, format!("this agent has no call {id} in flight")));
    }
    Ok(Reply::new(format!("cancelled {id}")).with("cancelled", count))
}
