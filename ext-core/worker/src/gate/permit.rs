//! Authority over one document, for one call.

use std::rc::Rc;

use tablatch_policy::{Place, Site};
use tablatch_protocol::{Code, Error, Level};

use crate::{
    Result,
    call::Call,
    chrome::{
        self,
        navigation::{self, Frame},
    },
    consent,
    debugger::Session,
    tabs::TabId,
};

/// Lets a handler reach one document. Every use checks the rules again, and it ends with its call.
#[derive(Clone)]
pub struct Permit(pub(super) Rc<Scope>);

pub(super) struct Scope {
    pub call: Rc<Call>,
    pub tab: TabId,
    pub frame: Frame,
    pub place: Place,
    pub needs: Level,
    pub parent: Option<Permit>,
}

impl Permit {
    pub(super) fn new(
        call: &Rc<Call>,
        tab: TabId,
        frame: Frame,
        place: Place,
        needs: Level,
        parent: Option<Self>,
    ) -> Self {
        call.rely_on(&place, needs);
        Self(Rc::new(Scope { call: call.clone(), tab, frame, place, needs, parent }))
    }

    pub fn call(&self) -> &Rc<Call> {
        &self.0.call
    }

    pub fn tab(&self) -> TabId {
        self.0.tab
    }

    /// The browser's id of the document.
    pub fn document(&self) -> &str {
        &self.0.frame.document_id
    }

    /// The document's address when the permit was made, unmasked.
    pub fn url(&self) -> &str {
        &self.0.frame.url
    }

    /// What the document is judged as.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// The permit for the document that holds this one's frame.
    pub fn parent(&self) -> Option<&Self> {
        self.0.parent.as_ref()
    }

    pub fn top(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |permit| permit.parent())
    }

    /// The document's level at this moment. A frame has the lower of its own and its parent's.
    pub fn level(&self) -> Level {
        self.lineage().map(|permit| consent::level(self.call(), permit.place())).fold(Level::Full, Level::min)
    }

    /// Fails if the call has ended or the rules no longer allow what the permit was made for.
    pub fn check(&self) -> Result<()> {
        self.call().check()?;
        self.lineage().try_for_each(|permit| super::allowed(self.call(), permit.place(), self.0.needs))
    }

    /// Also asks the browser whether the frame still holds this document, at an allowed address.
    ///
    /// The debugger addresses a tab, not a document. So call this just before input, and after a capture.
    pub async fn verify(&self) -> Result<()> {
        self.call().unbarred().await;
        self.is_present().await
    }

    /// [`verify`](Self::verify) for those who send no input.
    pub async fn is_present(&self) -> Result<()> {
        let live = navigation::frame(self.tab(), self.0.frame.frame_id).await?;
        match live {
            Some(live) if live.document_id == self.document() => self.check_address(&live.url),
            // A tab that has been put to sleep can still be reloaded or closed.
            live if self.document().is_empty() && live.as_ref().is_none_or(|live| live.url.is_empty()) => self.check(),
            _ => Err(replaced()),
        }
    }

    /// Fails if the tab has crashed. The browser goes on listing its document, and the debugger just never answers.
    pub async fn is_alive(&self) -> Result<()> {
        if chrome::tabs::get(self.tab()).await?.is_unloaded() { Err(crashed()) } else { Ok(()) }
    }

    /// Like [`check`](Self::check), for the address that the history API has since given the document.
    pub(super) fn check_address(&self, url: &str) -> Result<()> {
        self.check()?;
        match Site::parse(url) {
            Ok(site) if url != self.url() && Site::parse(self.url()).is_ok() => {
                let place = Place { site, ..self.place().clone() };
                if consent::level(self.call(), &place) < self.0.needs {
                    return Err(replaced());
                }
                self.call().rely_on(&place, self.0.needs);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A permit for the same document at `level`. The person is asked if that could help.
    pub async fn raise(&self, level: Level) -> Result<Self> {
        let mut raised = None;
        for permit in self.lineage().collect::<Vec<_>>().into_iter().rev() {
            let Scope { call, tab, frame, place, needs, .. } = &*permit.0;
            consent::require(call, place, level, false).await?;
            raised = Some(Self::new(call, *tab, frame.clone(), place.clone(), level.max(*needs), raised));
        }
        raised.ok_or_else(replaced)
    }

    /// The tab's debugger, attached if need be. The error says why it is not to be had.
    pub async fn debugger(&self) -> Result<Session> {
        self.check()?;
        if self.document().is_empty() {
            // Attaching to a discarded tab never returns.
            return Err(no_document());
        }
        Session::open(self.clone()).await
    }

    /// Whether `error` says that the permit's document has left its frame.
    pub fn is_gone(error: &Error) -> bool {
        *error == replaced()
    }
}

pub(super) fn replaced() -> Error {
    Error::new(Code::StaleRef, "the page moved on while the command ran").hint("take a new snapshot")
}

pub(super) const RELOAD: &str = "use navigate with reload, or go elsewhere";

pub(super) fn crashed() -> Error {
    Error::new(Code::PageError, "the page has crashed or been put to sleep").hint(RELOAD)
}

pub(super) fn no_document() -> Error {
    Error::new(
        Code::PageError,
        "the tab holds no page: the browser has put it to sleep, or its first page has not arrived",
    )
    .hint("wait for it, or use navigate with reload")
}
