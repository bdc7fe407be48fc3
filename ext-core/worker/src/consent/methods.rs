//! The agent's methods about permissions: `policy`, `limit` and `request_access`.

use std::rc::Rc;

use tablatch_page::quote;
use tablatch_policy::{Need, Pattern, Place, Site, SiteError};
use tablatch_protocol::{Code, Error, Level, Reply, commands};

use super::{
    asking::{caller, only_asking, settle},
    state,
};
use crate::{Result, call::Call, gate, tabs, view};

/// Adds the switches, the default level and any trouble to the reply of `status`.
pub fn status(reply: Reply) -> Reply {
    let reply = state::read(|consent| consent.status(reply));
    match state::unsaved() {
        Some(trouble) => Reply { text: format!("{}\n{trouble}", reply.text), ..reply }.with("storage_error", trouble),
        None => reply,
    }
}

pub async fn policy(call: &Rc<Call>, params: commands::Policy) -> Result<Reply> {
    let site = site(&params.site)?;
    note_named(call, site.origin());
    Ok(state::read(|consent| consent.explain(caller(call), site)))
}

pub async fn limit(call: &Rc<Call>, params: commands::Limit) -> Result<Reply> {
    let site: Pattern = params.site.parse().map_err(|error| not_a_site(&params.site, &error))?;
    note_named(call, site.to_string());
    let reply = state::update_and_save(|consent| consent.limit(caller(call), site, params.level)).await?;
    state::unsaved().map_or(Ok(reply), |trouble| Err(Error::new(Code::Internal, trouble)))
}

pub async fn request_access(call: &Rc<Call>, params: commands::RequestAccess) -> Result<Reply> {
    super::unpaused()?;
    let level = params.level.unwrap_or(Level::Read);
    let needs = match (params.sites, params.target.or(params.tab)) {
        (Some(_), Some(_)) => {
            return Err(Error::new(Code::BadRequest, "request_access takes sites or a tab, not both"));
        }
        (Some(sites), None) => {
            let need = |text: &String| Ok(Need { place: Place::anywhere(site(text)?), level, named: true });
            let needs = sites.0.iter().map(need).collect::<Result<Vec<_>>>()?;
            if let Some(first) = needs.first() {
                note_named(call, first.place.site.origin());
            }
            needs
        }
        (None, Some(target)) if level >= Level::Read && view::is_ref(&target) => {
            let gone = || {
                Error::new(Code::StaleRef, format!("{} is in no open tab", quote(&target, 20)))
                    .hint("take a new snapshot")
            };
            only_asking(call, params.reason.clone());
            let page = gate::admit(call, view::tab_of(&target).ok_or_else(gone)?, Level::Read).await?;
            let place = view::request_frame(&page, &target, level).await?.place().clone();
            vec![Need { place, level, named: false }]
        }
        (None, Some(target)) => {
            vec![Need { place: gate::place(tabs::named(&target).await?).await?, level, named: false }]
        }
        (None, None) => Vec::new(),
    };
    settle(call, |consent, caller| consent.request(caller, &needs, params.reason.as_deref())).await
}

fn note_named(call: &Call, site: String) {
    let mut trail = call.trail.borrow_mut();
    (trail.site, trail.named) = (Some(site), true);
}

fn site(text: &str) -> Result<Site> {
    let site = Site::typed(text).map_err(|error| not_a_site(text, &error))?;
    if site.host().contains('*') {
        return Err(Error::new(Code::BadRequest, format!("{} is a pattern; name one site", quote(text, 80))));
    }
    Ok(site)
}

fn not_a_site(text: &str, error: &SiteError) -> Error {
    Error::new(Code::BadRequest, format!("{} is not a site: {error}", quote(text, 80)))
        .hint("give a host or an address, such as example.com or localhost:3000")
}
