//! Picks a command's tab, passes it through the gate, and hands it to its handler.

pub mod act;
pub mod batch;
mod browser;
mod capture;
mod handover;
pub mod heading;
mod navigate;
pub mod read;
pub mod script;

use std::rc::Rc;

use futures::{FutureExt, future::LocalBoxFuture};
use tablatch_protocol::{Code, Command, Error, Level, Reply};

use crate::{
    Result, agents, audit,
    call::Call,
    consent, contain, debugger,
    gate::{self, Permit},
    record,
    tabs::{self, TabId},
    view,
};

pub async fn run(call: &Rc<Call>, command: Command) -> Result<Reply> {
    match command {
        Command::Status(_) => Ok(browser::status(call)),
        Command::Tabs(_) => browser::list_tabs(call).await,
        Command::Cancel(params) => browser::cancel(call, &params),
        Command::Policy(params) => consent::policy(call, params).await,
        Command::Limit(params) => consent::limit(call, params).await,
        Command::RequestAccess(params) => consent::request_access(call, params).await,
        Command::Audit(params) => audit::show(call, params).await,
        Command::Open(params) => navigate::open(call, params).await,
        Command::Handover(params) => handover::run(call, params).await,
        command => in_tab(call, command).await,
    }
}

async fn in_tab(call: &Rc<Call>, command: Command) -> Result<Reply> {
    let level = command.level().ok_or_else(|| misplaced(&command))?;
    consent::unpaused()?;
    let tab = tab_for(call, command.tab(), command.target(), level).await?;
    // The person is asked before the tab's turn is taken, so that an open question blocks no one else.
    let mut permit = gate::admit(call, tab, level).await?;
    let _turn = match tabs::turn(call, tab).now_or_never() {
        Some(turn) => turn,
        None => {
            let turn = tabs::turn(call, tab).await;
            permit = gate::admit(call, tab, level).await?;
            turn
        }
    };
    debugger::touch(tab);
    let needs_page = !matches!(
        command,
        Command::Dialog(_)
            | Command::Navigate(_)
            | Command::Close(_)
            | Command::Focus(_)
            | Command::Console(_)
            | Command::Network(_)
    );
    if needs_page && let Some(error) = act::dialog_open(&permit).await {
        return Err(error);
    }
    if matches!(command, Command::Snapshot(_) | Command::Find(_) | Command::Text(_) | Command::Eval(_)) {
        heading::prepare(call, tab);
    }
    if let Command::Eval(eval) = &command
        && let Some(reply) = script::peek(&permit, &eval.code).await
    {
        return Ok(heading::add(call, tab, reply).await);
    }
    let moves_page = level >= Level::Act && !matches!(command, Command::Close(_) | Command::Focus(_));
    let work = handler(&permit, command);
    let reply = if moves_page { contain::during(&permit, work).await? } else { work.await? };
    Ok(heading::add(call, tab, reply).await)
}

fn handler(permit: &Permit, command: Command) -> LocalBoxFuture<'_, Result<Reply>> {
    match command {
        Command::Snapshot(params) => read::snapshot(permit, params).boxed_local(),
        Command::Find(params) => read::find(permit, params).boxed_local(),
        Command::Text(params) => read::text(permit, params).boxed_local(),
        Command::Wait(params) => read::wait(permit, params).boxed_local(),
        Command::Scroll(params) => read::scroll(permit, params).boxed_local(),
        Command::Screenshot(params) => capture::screenshot(permit, params).boxed_local(),
        Command::Pdf(params) => capture::pdf(permit, params).boxed_local(),
        Command::Console(params) => record::console(permit, params).boxed_local(),
        Command::Network(params) => record::network(permit, params).boxed_local(),
        Command::Click(params) => act::click(permit, params).boxed_local(),
        Command::Hover(params) => act::hover(permit, params).boxed_local(),
        Command::Drag(params) => act::drag(permit, params).boxed_local(),
        Command::Fill(params) => act::fill(permit, params).boxed_local(),
        Command::Select(params) => act::select(permit, params).boxed_local(),
        Command::Type(params) => act::type_text(permit, params).boxed_local(),
        Command::Press(params) => act::press(permit, params).boxed_local(),
        Command::Dialog(params) => act::dialog(permit, params).boxed_local(),
        Command::Emulate(params) => act::emulate(permit, params).boxed_local(),
        Command::Upload(params) => act::upload(permit, params).boxed_local(),
        Command::Navigate(params) => navigate::navigate(permit, params).boxed_local(),
        Command::Close(params) => navigate::close(permit, params).boxed_local(),
        Command::Focus(_) => navigate::focus(permit).boxed_local(),
        Command::Eval(params) => script::eval(permit, params).boxed_local(),
        Command::Cdp(params) => script::cdp(permit, params).boxed_local(),
        command => async move { Err(misplaced(&command)) }.boxed_local(),
    }
}

fn misplaced(command: &Command) -> Error {
    Error::new(Code::BadRequest, format!("{} cannot be used here", command.name()))
}

/// The tab that the command names, else that of its ref, else the agent's own. Only reading falls
/// back to the tab in front.
async fn tab_for(call: &Call, name: Option<&str>, target: Option<&str>, level: Level) -> Result<TabId> {
    if let Some(name) = name {
        return choose_tab(call, name).await;
    }
    match target.and_then(view::tab_of).or(call.caller.tab.get()).or_else(|| agents::tab(call.agent())) {
        Some(tab) if tabs::is_known(tab) => Ok(tab),
        Some(_) => Err(Error::new(Code::NoTab, "the tab has been closed").hint("use open, or name another with tab")),
        None if level == Level::Read => tabs::named("active").await,
        None => Err(Error::new(Code::NoTab, format!("{} needs a tab, and this agent has none yet", call.method))
            .hint("use open, or name one with tab (\"active\" is the one in front)")),
    }
}

async fn choose_tab(call: &Call, name: &str) -> Result<TabId> {
    let tab = tabs::named(name).await?;
    adopt(call, tab);
    Ok(tab)
}

/// Makes a tab the one that the agent's next commands go to.
fn adopt(call: &Call, tab: TabId) {
    tabs::handle(tab);
    call.caller.tab.set(Some(tab));
    agents::set_tab(call.agent(), Some(tab));
}
