//! The reply to an action: what was done, and what came of it.

use tablatch_page::fence;
use tablatch_protocol::{Code, Error, Reply};

use super::{action::Action, download};
use crate::{
    Result,
    commands::heading,
    contain,
    gate::{self, Permit},
    record, view,
};

/// A page can be replaced again while it is being read.
const ATTEMPTS: usize = 3;

impl Action {
    pub(super) async fn report(&self, done: String) -> Result<Reply> {
        let outcome = self.final_outcome().await?;
        let downloads = download::report(self).await?;
        if self.chooser.get() {
            self.note("that opens a file chooser: use upload on the same target");
        }
        if let Some(failure) = self.watch.get(|seen| seen.failure.clone()) {
            if self.navigates.get() {
                return Err(Error::new(Code::PageError, format!("the page failed to load: {failure}"))
                    .hint("check the address and that its server is running"));
            }
            return Ok(Reply::new(format!("{done}; the next page failed to load: {failure}")).with("navigated", true));
        }
        self.permit.call().check()?;
        // The action took place, whatever has become of the page since.
        let (mut reply, mut lines) = outcome.unwrap_or_else(|error| (Reply::new(""), Lines::Unreadable(error.message)));
        let mut head = done;
        match &mut lines {
            Lines::Unreadable(why) => head = format!("{head}; {why}"),
            Lines::Of(lines) => {
                let is_quiet = reply.text.is_empty() && downloads.is_empty() && !reply.data.contains_key("changes");
                if is_quiet && !self.chooser.get() && !contain::has_opened_tabs(self.permit.tab()) {
                    head.push_str("; nothing changed");
                }
                if !lines.is_empty() {
                    let page = reply.text.split_once("<page>\n").and_then(|(_, rest)| rest.rsplit_once("</page>"));
                    let more = fence(&lines.join("\n"));
                    reply.text = match page {
                        // One fence holds all that comes from the page.
                        Some((body, after)) => {
                            format!("<page>\n{body}{}{after}", &more["<page>\n".len()..])
                        }
                        None => more,
                    };
                }
            }
        }
        let parts = [head]
            .into_iter()
            .chain(self.notes.take().into_iter().map(str::to_owned))
            .chain(downloads.iter().map(|download| download.line.clone()))
            .chain(Some(reply.text).filter(|text| !text.is_empty()));
        reply.text = Vec::from_iter(parts).join("\n");
        let downloads = Vec::from_iter(downloads.into_iter().map(|download| download.data));
        Ok(reply.with("downloads", Some(downloads).filter(|all| !all.is_empty())))
    }

    /// The inner error says why the page cannot be read.
    async fn final_outcome(&self) -> Result<Result<(Reply, Lines)>> {
        let mut outcome = self.outcome(true).await;
        // Observers and the browser's own tasks run when the page draws. "Nothing changed" waits for them.
        if self.drawing.get().is_none()
            && outcome.as_ref().is_ok_and(|(reply, _)| reply.text.is_empty() && reply.data.is_empty())
        {
            let _ = self.drawn(&self.permit).await;
            self.settled.set(false);
            self.settle().await?;
            outcome = self.outcome(true).await;
        }
        for _ in 1..ATTEMPTS {
            if outcome.as_ref().is_err_and(Permit::is_gone) {
                self.settled.set(false);
                self.settle().await?;
                outcome = self.outcome(false).await;
            }
        }
        Ok(outcome)
    }

    /// The new page's snapshot, or the lines that changed, and what went wrong in the page meanwhile.
    async fn outcome(&self, hopeful: bool) -> Result<(Reply, Lines)> {
        heading::prepare(self.permit.call(), self.permit.tab());
        let stayed = self.watch.get(|seen| seen.activity.arrivals() == 0);
        let permit = match hopeful && stayed && self.before.borrow().is_some() {
            true => Some(self.permit.clone()),
            false => gate::look(self.permit.call(), self.permit.tab()).await,
        };
        let Some(permit) = permit else {
            let why = match stayed && !self.permit.url().starts_with("http") {
                true => "the tab shows no page",
                false => "the tab now shows a page that this agent may not read",
            };
            return Ok((Reply::new(""), Lines::Unreadable(why.to_owned())));
        };
        let (reply, mut lines) = match self.before.take().filter(|_| permit.document() == self.permit.document()) {
            Some(before) => {
                let changes = before.changes(&permit).await;
                self.before.replace(Some(before));
                let lines = [self.invalid.take(), changes?.lines].concat();
                (Reply::new("").with("changes", Some(lines.clone()).filter(|lines| !lines.is_empty())), lines)
            }
            None => (view::snapshot(&permit).await?.with("navigated", !stayed), Vec::new()),
        };
        let problems = record::since(&permit, self.mark);
        lines.extend(problems.iter().cloned());
        Ok((reply.with("problems", Some(problems).filter(|all| !all.is_empty())), Lines::Of(lines)))
    }
}

enum Lines {
    Of(Vec<String>),
    Unreadable(String),
}
