//! `handover`: the person takes the tab for a while, to sign in or solve a challenge.

use std::rc::Rc;

use tablatch_protocol::{Level, Reply, commands::Handover};

use super::{heading, tab_for};
use crate::{Result, call::Call, chrome, consent, gate, view};

/// It holds no permit and takes no turn while it waits, since both end when the person accepts.
pub async fn run(call: &Rc<Call>, Handover { message, tab }: Handover) -> Result<Reply> {
    consent::unpaused()?;
    let tab = tab_for(call, tab.as_deref(), None, Level::Act).await?;
    let place = gate::place(tab).await?;
    if !consent::is_handed_over(tab) && consent::level(call, &place) >= Level::Act {
        chrome::tabs::focus(tab).await?;
    }
    consent::hand_over(call, &place, &message).await?;
    let mut reply = match gate::look(call, tab).await {
        Some(permit) => view::snapshot(&permit).await.unwrap_or_default(),
        None => Reply::default(),
    };
    reply.text = format!("the person has handed the tab back\n{}", reply.text).trim_end().to_owned();
    Ok(heading::add(call, tab, reply).await)
}
