//! The commands that change what a tab shows, or whether it is there.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use tablatch_page::quote;
use tablatch_policy::{Place, Role, Site};
use tablatch_protocol::{
    Code, Error, Level, Reply,
    commands::{Close, Navigate, Open},
};

use super::{act, heading};
use crate::{
    Result, agents,
    call::Call,
    chrome::{self, Json},
    consent, contain,
    gate::{self, Permit},
    group, record, tabs,
};

/// Judges an address that the agent wants to take `from` to, or to open in a new tab.
async fn destination(call: &Rc<Call>, from: Option<&Permit>, address: &str) -> Result<Place> {
    let here = from.map(|permit| &permit.place().site);
    let relative = here.filter(|_| is_relative(address));
    let joined = relative.and_then(|here| here.url().join(address).ok());
    let site = Site::typed(joined.as_ref().map_or(address, |url| url.as_str())).map_err(|cause| {
        let code = if cause == tablatch_policy::SiteError::Scheme { Code::Denied } else { Code::BadRequest };
        Error::new(code, format!("url {}: {cause}", quote(address, 80)))
    })?;
    let tab = from.map(|permit| tabs::judged(permit.tab()));
    let place = Place { site, tab, role: Role::Destination { from: here.cloned() } };
    consent::require(call, &place, Level::Act, true).await?;
    Ok(place)
}

/// `/docs`, `../up`, `std/index.html` and `page.html` are paths. `example.com/docs` and `localhost/docs` are not.
fn is_relative(address: &str) -> bool {
    let first = address.split(['/', '?', '#']).next().unwrap_or_default();
    let is_folder = address.contains('/') && !first.contains(['.', ':']) && !first.eq_ignore_ascii_case("localhost");
    matches!(first, "" | "." | "..") || is_folder || (first.ends_with(".html") && !first.contains(':'))
}

pub async fn open(call: &Rc<Call>, Open { url, focus }: Open) -> Result<Reply> {
    let place = destination(call, None, url.trim()).await?;
    let address = place.site.as_str().to_owned();
    // The tab starts blank, so that the fence and the debugger are there for its first request.
    let permit = gate::new_tab(call, place).await?;
    let tab = permit.tab();
    let _turn = tabs::turn(call, tab).await;
    group::add(tab, call.agent());
    let go = chrome::run_later("tabs.update", json!([tab, { "url": address }]));
    let reply = contain::during(&permit, arrive(&permit, "opened", false, go)).await;
    // A tab whose page failed is still the agent's; one that never left the blank page is closed.
    if chrome::tabs::get(tab).await?.url != chrome::tabs::BLANK {
        super::adopt(call, tab);
    }
    let reply = reply?;
    if focus {
        chrome::tabs::focus(tab).await?;
    }
    Ok(heading::add(call, tab, reply).await)
}

pub async fn navigate(permit: &Permit, Navigate { url, .. }: Navigate) -> Result<Reply> {
    let tab = permit.tab();
    match url.trim().to_ascii_lowercase().as_str() {
        "reload" => arrive(permit, "reloaded", false, chrome::run_later("tabs.reload", json!([tab]))).await,
        "back" => step(permit, "back", -1).await,
        "forward" => step(permit, "forward", 1).await,
        _ => {
            let place = destination(permit.call(), Some(permit), url.trim()).await?;
            let go = chrome::run_later("tabs.update", json!([tab, { "url": place.site.as_str() }]));
            arrive(permit, "navigated", place.site.url().fragment().is_some(), go).await
        }
    }
}

/// A page from the back-forward cache makes no request that could be held, so the entry is judged first.
async fn step(permit: &Permit, way: &str, by: isize) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct History {
        current_index: usize,
        entries: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        id: i64,
        url: String,
    }
    let session = permit.debugger().await?;
    let history: History = session.send("Page.getNavigationHistory", json!({})).await?;
    let entry = history.current_index.checked_add_signed(by).and_then(|index| history.entries.get(index));
    let (entry, site) = entry
        .and_then(|entry| Some((entry.id, Site::parse(&entry.url).ok()?)))
        .ok_or_else(|| Error::new(Code::NotFound, format!("there is no web page to go {way} to")))?;
    let from = Some(permit.place().site.clone());
    let place = Place { site, tab: Some(tabs::judged(permit.tab())), role: Role::Destination { from } };
    consent::require(permit.call(), &place, Level::Act, false).await?;
    let go = async { session.send::<Json>("Page.navigateToHistoryEntry", json!({ "entryId": entry })).await.map(drop) };
    arrive(permit, &format!("went {way}"), true, go).await
}

/// Polls `go`, which starts a navigation, and replies with the page that arrives.
async fn arrive<E: Into<Error>>(
    permit: &Permit,
    done: &str,
    may_stay: bool,
    go: impl Future<Output = Result<(), E>>,
) -> Result<Reply> {
    act::dismiss_dialog(permit.tab()).await;
    record::ready(permit).await;
    act::with_navigation(permit, may_stay, async { go.await.map(|()| done.to_owned()).map_err(Into::into) }).await
}

pub async fn close(permit: &Permit, Close { tab: named }: Close) -> Result<Reply> {
    let (tab, agent) = (permit.tab(), permit.call().agent());
    let handle = tabs::handle(tab);
    if named.is_none() && tabs::opener(tab).as_deref() != Some(agent) {
        return Err(Error::new(Code::BadRequest, format!("this agent did not open {handle}, so close must name it"))
            .hint(format!("pass tab {handle}")));
    }
    // Closing the last tab would end the browser.
    if chrome::tabs::all().await?.len() == 1 {
        chrome::run("tabs.create", json!([{ "active": false }])).await?;
    }
    permit.verify().await?;
    permit.call().acting();
    act::dismiss_dialog(tab).await;
    chrome::run("tabs.remove", json!([tab])).await?;
    if agents::tab(agent) == Some(tab) {
        agents::set_tab(agent, None);
    }
    Ok(Reply::new(format!("{handle} closed")).with("tab", handle).with("closed", true))
}

pub async fn focus(permit: &Permit) -> Result<Reply> {
    permit.check()?;
    chrome::tabs::focus(permit.tab()).await?;
    Ok(Reply::new("now in front"))
}
