//! Putting one of an action's navigations before the gate, and letting it go on or calling it off.

use serde_json::json;
use tablatch_policy::{Place, Role, Site};
use tablatch_protocol::{Code, Error, Level};

use super::{
    fence, hold,
    intercept::{DEAD_END, Paused},
};
use crate::{
    Result,
    chrome::{self, Json},
    consent,
    gate::{self, Permit},
    signal::Finally,
    tabs::{self, TabId},
};

/// A navigation, by how far it got before we heard of it.
pub enum Attempt {
    /// The debugger has paused its request.
    Paused(Paused),
    /// The fence has blocked its request, and the tab shows an error.
    Blocked { tab: TabId, url: String },
    /// Its page is there. Unless it was judged before, a cache or a service worker supplied it.
    Arrived { tab: TabId, url: String },
}

pub async fn judge(permit: &Permit, attempt: Attempt) -> Result<()> {
    match attempt {
        Attempt::Paused(paused) => {
            if paused.is_top_level().await? {
                paused.keep();
                allow(permit, permit.tab(), &paused.url, "the page stays as it was").await?;
            }
            paused.resume();
            Ok(())
        }
        Attempt::Blocked { tab, url } => {
            let site = allow(permit, tab, &url, "the browser blocked it").await?;
            load_again(permit, tab, &site).await
        }
        Attempt::Arrived { tab, url } => allow(permit, tab, &url, "the tab is already there").await.map(drop),
    }
}

/// Judges an address as `navigate` would, or as `open` would in a new tab, which a refusal closes.
async fn allow(permit: &Permit, tab: TabId, url: &str, otherwise: &str) -> Result<Site> {
    let is_new = tab != permit.tab();
    let close = is_new.then(|| Finally::new(move || chrome::fire("tabs.remove", json!([tab]))));
    let explain = |error: Error| {
        let (what, result) = if is_new { ("a new tab", "it was closed") } else { ("another page", otherwise) };
        Error { message: format!("this led to {what}, but {}; {result}", error.message), ..error }
    };
    let denied =
        || Error::new(Code::Denied, "its site is denied").hint("only the person can change that, in Tablatch's popup");
    let site = Site::parse(url).ok().filter(|_| url != DEAD_END).ok_or_else(denied).map_err(explain)?;
    let place = if is_new {
        Place::anywhere(site.clone())
    } else {
        let from = Some(permit.place().site.clone());
        Place { site: site.clone(), tab: Some(tabs::judged(tab)), role: Role::Destination { from } }
    };
    consent::require(permit.call(), &place, Level::Act, false).await.map_err(explain)?;
    close.into_iter().for_each(Finally::dismiss);
    Ok(site)
}

async fn load_again(permit: &Permit, tab: TabId, site: &Site) -> Result<()> {
    // `*`, `^` and `|` have a meaning in a filter.
    let start = site.as_str().split(['*', '^', '|', '#']).next().unwrap_or_default().to_owned();
    if fence::edit_held(permit.tab(), |held| held.open.insert(start)) != Some(true) {
        return Err(Error::new(Code::PageError, "this led to a page that something in the browser blocks"));
    }
    fence::sync().await?;
    hold::await_page(tab);
    // A form's data has not been sent yet. Only the debugger's reload sends it without asking the person.
    if let Some(blocked) = gate::look(permit.call(), tab).await
        && let Ok(session) = blocked.debugger().await
        && session.send::<Json>("Page.reload", json!({})).await.is_ok()
    {
        return Ok(());
    }
    Ok(chrome::run("tabs.reload", json!([tab])).await?)
}
