//! The browser's events, which the loader passes in by name.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use js_sys::Array;
use serde::{Deserialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

/// A value from the browser that is converted only if someone wants it.
#[derive(Clone, Default, Deserialize)]
pub struct Json(#[serde(with = "serde_wasm_bindgen::preserve")] pub(super) JsValue);

impl Json {
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_wasm_bindgen::from_value(self.0.clone()).ok()
    }
}

/// The arguments of one event.
pub struct Args(Array);

impl Args {
    pub fn json(&self, index: u32) -> Json {
        Json(self.0.get(index))
    }

    pub fn get<T: DeserializeOwned>(&self, index: u32) -> Option<T> {
        self.json(index).parse()
    }
}

type Handler = Rc<dyn Fn(&Args)>;

thread_local! {
    static HANDLERS: RefCell<Vec<(u64, &'static str, Handler)>> = RefCell::default();
    static LAST_ID: Cell<u64> = const { Cell::new(0) };
}

/// Stops listening when dropped.
#[must_use]
pub struct Listener(u64);

impl Drop for Listener {
    fn drop(&mut self) {
        // The handler is dropped outside the borrow, since it may own listeners itself.
        let _handler =
            HANDLERS.with_borrow_mut(|all| all.iter().position(|(id, ..)| *id == self.0).map(|at| all.remove(at)));
    }
}

/// Handles an event such as `tabs.onRemoved` for a while. The loader must list its name.
pub fn listen(event: &'static str, handler: impl Fn(&Args) + 'static) -> Listener {
    let id = LAST_ID.replace(LAST_ID.get() + 1);
    HANDLERS.with_borrow_mut(|all| all.push((id, event, Rc::new(handler))));
    Listener(id)
}

/// Handles an event for the life of the worker.
pub fn on(event: &'static str, handler: impl Fn(&Args) + 'static) {
    std::mem::forget(listen(event, handler));
}

pub fn deliver(event: &str, args: Array) {
    let handlers: Vec<Handler> = HANDLERS.with_borrow(|all| {
        all.iter().filter(|(_, name, _)| *name == event).map(|(.., handler)| handler.clone()).collect()
    });
    let args = Args(args);
    for handler in handlers {
        handler(&args);
    }
}

/// Delivers an event of our own making, with the members of the array `args`.
pub fn announce(event: &str, args: &serde_json::Value) {
    if let Ok(args) = super::to_js(args) {
        deliver(event, args.into());
    }
}
