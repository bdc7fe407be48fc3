//! The one gate. A handler reaches a page only through a [`Permit`], and only this module makes them.

mod creators;
mod frames;
mod line;
mod permit;
mod probe;

use std::rc::Rc;

pub use creators::start;
pub use frames::{Child, Closed};
use futures::channel::oneshot;
pub use line::undo;
pub use permit::Permit;
use serde_json::json;
use tablatch_policy::{Place, Site};
use tablatch_protocol::{Code, Error, Level};
use wasm_bindgen_futures::spawn_local;

use crate::{
    Result,
    call::Call,
    chrome::{
        self,
        navigation::{self, Frame, TOP},
        tabs::Tab,
    },
    consent,
    signal::Finally,
    tabs::{self, TabId},
};

/// A permit for the document that the tab shows now. The person is asked if that could help.
pub async fn admit(call: &Rc<Call>, tab: TabId, level: Level) -> Result<Permit> {
    loop {
        let (frame, place) = top(tab).await?;
        if consent::level(call, &place) >= level {
            consent::require(call, &place, level, false).await?;
            return Ok(Permit::new(call, tab, frame, place, level, None));
        }
        // The tab may have moved on by the time of the answer, so it is looked at again.
        consent::require(call, &place, level, false).await?;
    }
}

/// A permit to read the document that the tab shows now, if the rules allow that without asking.
pub async fn look(call: &Rc<Call>, tab: TabId) -> Option<Permit> {
    let (frame, place) = top(tab).await.ok()?;
    (consent::level(call, &place) >= Level::Read).then(|| Permit::new(call, tab, frame, place, Level::Read, None))
}

/// Whether the agent may hear this tab's title and address. A tab on its way somewhere may
/// already show that address as its title, so both ends count.
pub fn level_of(call: &Call, tab: &Tab) -> Level {
    let level = |url: &String| {
        Site::parse(url).map_or(Level::Deny, |site| consent::level(call, &Place::top(site, tabs::judged(tab.id))))
    };
    let here = level(&tab.url);
    tab.pending_url.iter().map(level).filter(|there| *there < Level::Read).fold(here, Level::min)
}

/// Fails if a place that the call has relied on no longer has its level.
pub fn still_allowed(call: &Call) -> Result<()> {
    call.relied_on().iter().try_for_each(|(place, level)| allowed(call, place, *level))
}

fn allowed(call: &Call, place: &Place, level: Level) -> Result<()> {
    if consent::level(call, place) >= level {
        return Ok(());
    }
    consent::unpaused()?;
    Err(Error::new(Code::Denied, "access was withdrawn while the command ran")
        .hint("call again to see what is allowed now"))
}

/// What the tab's page is judged as. It gives no authority, and its site is not for the agent to hear.
pub async fn place(tab: TabId) -> Result<Place> {
    Ok(top(tab).await?.1)
}

async fn top(tab: TabId) -> Result<(Frame, Place)> {
    let frame = match navigation::frame(tab, TOP).await? {
        Some(frame) if !frame.url.is_empty() => frame,
        // A discarded tab, or one whose first page has not arrived, has an address but no document.
        _ => {
            let Tab { url, pending_url, .. } = chrome::tabs::get(tab).await?;
            let url = pending_url.filter(|_| url.is_empty()).unwrap_or(url);
            Frame { frame_id: TOP, document_id: String::new(), parent_document_id: None, url, error_occurred: false }
        }
    };
    let site = Site::parse(&frame.url).map_err(|_| {
        consent::unpaused().err().unwrap_or_else(|| {
            Error::new(Code::Denied, format!("{} does not show an http or https page", tabs::handle(tab)))
                .hint("use open for a new tab, or name another with tab")
        })
    })?;
    Ok((frame, Place::top(site, tabs::judged(tab))))
}

/// Opens a blank tab for the agent, with a permit that stands for where the tab is to go.
pub async fn new_tab(call: &Rc<Call>, destination: Place) -> Result<Permit> {
    call.check()?;
    allowed(call, &destination, Level::Act)?;
    let (agent, (made, tab)) = (call.agent().to_owned(), oneshot::channel());
    // A task of its own, so that a call that is stopped just now leaves no tab behind.
    spawn_local(async move {
        let tab = chrome::tabs::create_blank().await;
        tab.iter().for_each(|tab| tabs::set_opener(*tab, &agent));
        let _ = made.send(tab.map(|tab| (tab, Finally::new(move || close_if_blank(tab)))));
    });
    let (tab, unwanted) = tab.await.map_err(|_| permit::no_document())??;
    call.keep(unwanted);
    let frame = navigation::frame(tab, TOP).await?.ok_or_else(permit::no_document)?;
    Ok(Permit::new(call, tab, frame, destination, Level::Act, None))
}

fn close_if_blank(tab: TabId) {
    spawn_local(async move {
        if chrome::tabs::get(tab).await.is_ok_and(|tab| tab.url == chrome::tabs::BLANK) {
            chrome::fire("tabs.remove", json!([tab]));
        }
    });
}
