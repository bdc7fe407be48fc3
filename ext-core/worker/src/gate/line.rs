//! The port to the probe in each document. It stays open, because a one-off message sets up a
//! channel of its own, and that costs more than most operations do. So does a message, so those
//! that are ready together travel as one list, and the probe starts them in order.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use futures::{
    FutureExt, StreamExt,
    channel::oneshot,
    future::{LocalBoxFuture, Shared},
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;

use crate::{
    chrome::{self, Failure, Inbox, Json, Port},
    tabs::TabId,
};

type Asker = oneshot::Sender<Result<Json, Failure>>;
type Opening = Shared<LocalBoxFuture<'static, Result<Rc<Line>, Failure>>>;

thread_local! {
    static LINES: RefCell<BTreeMap<String, (TabId, Opening)>> = RefCell::default();
}

pub struct Line {
    port: Port,
    last_id: Cell<u32>,
    outbox: RefCell<Vec<Value>>,
    /// Who waits for which answer, or why the port has closed.
    waiting: RefCell<Result<Vec<(u32, Asker)>, Failure>>,
}

impl Line {
    /// The document's line. The probe is injected on first use.
    pub fn to(tab: TabId, document: &str) -> Opening {
        let start = || {
            let (document, (opened, opening)) = (document.to_owned(), oneshot::channel());
            spawn_local(async move {
                match open(tab, &document).await {
                    Ok((port, inbox)) => {
                        let waiting = RefCell::new(Ok(Vec::new()));
                        let line = Rc::new(Self { port, last_id: Cell::new(0), outbox: RefCell::default(), waiting });
                        let _ = opened.send(Ok(line.clone()));
                        line.serve(inbox).await;
                    }
                    Err(failure) => drop(opened.send(Err(failure))),
                }
                LINES.with_borrow_mut(|all| all.remove(&document));
            });
            (tab, opening.map(|line| line.unwrap_or_else(|_| Err(Failure::closed()))).boxed_local().shared())
        };
        LINES.with_borrow_mut(|all| all.entry(document.to_owned()).or_insert_with(start).1.clone())
    }

    pub async fn ask(self: &Rc<Self>, mut message: Value) -> Result<Json, Failure> {
        let (id, (asker, answer)) = (self.last_id.get() + 1, oneshot::channel());
        self.last_id.set(id);
        message["id"] = id.into();
        match &mut *self.waiting.borrow_mut() {
            Ok(waiting) => {
                waiting.retain(|(_, asker)| !asker.is_canceled());
                waiting.push((id, asker));
            }
            Err(failure) => return Err(failure.clone()),
        }
        self.post(message);
        answer.await.unwrap_or_else(|_| Err(Failure::closed()))
    }

    fn post(self: &Rc<Self>, message: Value) {
        let mut outbox = self.outbox.borrow_mut();
        outbox.push(message);
        if outbox.len() == 1 {
            let line = self.clone();
            spawn_local(async move {
                let messages = Value::Array(line.outbox.take());
                if let Err(failure) = line.port.send(&messages) {
                    let ids = messages.as_array().into_iter().flatten().filter_map(|message| message["id"].as_u64());
                    ids.for_each(|id| line.hand_over(id as u32, Err(failure.clone())));
                }
            });
        }
    }

    fn hand_over(&self, id: u32, answer: Result<Json, Failure>) {
        if let Ok(waiting) = &mut *self.waiting.borrow_mut()
            && let Some(at) = waiting.iter().position(|(asked, _)| *asked == id)
        {
            let _ = waiting.swap_remove(at).1.send(answer);
        }
    }

    /// Hands out answers until the port closes.
    async fn serve(&self, mut inbox: Inbox) {
        #[derive(Deserialize)]
        struct Numbered {
            id: u32,
        }
        let failure = loop {
            let answers: Vec<Json> = match inbox.next().await.unwrap_or_else(|| Err(Failure::closed())) {
                Ok(answers) => answers.parse().unwrap_or_default(),
                Err(failure) => break failure,
            };
            for answer in answers {
                if let Some(Numbered { id }) = answer.parse() {
                    self.hand_over(id, Ok(answer));
                }
            }
        };
        for (_, asker) in self.waiting.replace(Err(failure.clone())).unwrap_or_default() {
            let _ = asker.send(Err(failure.clone()));
        }
    }
}

async fn open(tab: TabId, document: &str) -> Result<(Port, Inbox), Failure> {
    // A probe that an earlier worker injected greets us.
    let (port, mut inbox) = Port::connect(tab, document)?;
    match inbox.next().await {
        Some(Err(failure)) if failure.says("Receiving end does not exist") => {}
        Some(Err(failure)) => return Err(failure),
        _ => return Ok((port, inbox)),
    }
    let files: Vec<_> = env!("PROBE_FILES").split(' ').collect();
    let target = json!({ "tabId": tab, "documentIds": [document] });
    // Without `injectImmediately`, a page that never finishes loading is never reached.
    let script = json!([{ "target": target, "files": files, "injectImmediately": true }]);
    chrome::run("scripting.executeScript", script).await?;
    Port::connect(tab, document)
}

/// Takes back what the operation `op` set up, in one document or in all of the tab's. This needs no
/// permit, which is as well: the call may have ended.
pub fn undo(tab: TabId, document: Option<&str>, op: &str) {
    LINES.with_borrow(|all| {
        let meant = all.iter().filter(|(id, (owner, _))| *owner == tab && document.is_none_or(|one| one == *id));
        for line in meant.filter_map(|(_, (_, opening))| opening.peek()?.as_ref().ok()) {
            line.post(json!({ "undo": op }));
        }
    });
}
