//! How a reply names a tab.

use futures::{FutureExt, future::LocalBoxFuture};
use serde_json::{Value, json};
use tablatch_page::{mask, quote};
use tablatch_protocol::{Level, Reply};

use crate::{
    agents,
    call::Call,
    chrome::{self, Failure, tabs::Tab},
    gate,
    tabs::{self, TabId},
    time,
};

const MAX_TITLE_CHARS: usize = 120;
const MAX_URL_CHARS: usize = 300;
/// A step that took longer may have waited for a page that was busy changing.
const FRESH_MS: u64 = 20;

/// What the agent may hear of a tab: its handle, and its title and address if it may read it.
pub struct Heading {
    handle: String,
    page: Option<(String, String)>,
}

impl Heading {
    pub fn of(call: &Call, tab: &Tab) -> Self {
        let page = (gate::level_of(call, tab) >= Level::Read).then(|| {
            let title: String = mask::text(&tab.title).chars().take(4 * MAX_TITLE_CHARS).collect();
            (title, mask::url(&tab.url).to_string())
        });
        Self { handle: tabs::handle(tab.id), page }
    }

    pub fn line(&self) -> String {
        let Some((title, url)) = &self.page else {
            return format!("{} (no access)", self.handle);
        };
        let cut = if url.len() > MAX_URL_CHARS { "…" } else { "" };
        format!("{} {} {url:.MAX_URL_CHARS$}{cut}", self.handle, quote(title, MAX_TITLE_CHARS))
    }

    pub fn data(&self) -> Value {
        match &self.page {
            Some((title, url)) => json!({ "tab": self.handle, "title": title, "url": url }),
            None => json!({ "tab": self.handle }),
        }
    }
}

/// When the browser was asked about the tab, and its answer.
pub struct Prepared(u64, LocalBoxFuture<'static, Result<Tab, Failure>>);

/// Asks for the heading beside what is likely the call's last step, which must not change the page.
pub fn prepare(call: &Call, tab: TabId) {
    call.heading.set(Some(Prepared(time::now(), chrome::tabs::get(tab).boxed_local())));
}

/// Starts a reply with the tab's handle, and its title and address when those are news.
pub async fn add(call: &Call, tab: TabId, mut reply: Reply) -> Reply {
    let prepared = call.heading.take().filter(|Prepared(asked, _)| time::now() <= asked + FRESH_MS);
    let Ok(tab) = prepared.map_or_else(|| chrome::tabs::get(tab).boxed_local(), |Prepared(_, tab)| tab).await else {
        return reply;
    };
    let heading = Heading::of(call, &tab);
    let line = heading.line();
    let first = if agents::is_news(call.agent(), &line) { line } else { heading.handle.clone() };
    // A ref picks a tab for one command only.
    let own = agents::tab(call.agent()).filter(|own| *own != tab.id && tabs::is_known(*own) && call.has_acted());
    reply.text.extend(own.map(|own| format!("\ncommands without a ref or tab still go to {}", tabs::handle(own))));
    reply.text = if reply.text.is_empty() { first } else { format!("{first}\n{}", reply.text) };
    if let Value::Object(data) = heading.data() {
        reply.data.extend(data);
    }
    reply
}
