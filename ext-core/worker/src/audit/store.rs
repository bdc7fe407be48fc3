//! The extension's own copy of the trail, in IndexedDB.
//!
//! Each line is kept under its number. Key 0 holds the [`State`], which is written in the same
//! transaction as the lines, so a worker that dies at any moment leaves a whole chain.

use js_sys::{Function, JSON, Promise};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tablatch_audit::{Head, Line};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::chrome::Failure;

const DATABASE: &str = "audit";
const VERSION: u32 = 1;
const LINES: &str = "lines";
const STATE_KEY: u64 = 0;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Store;
    /// A request or a transaction.
    #[derive(Clone)]
    type Pending;
    type Table;

    #[wasm_bindgen(catch, js_namespace = indexedDB, js_name = open)]
    fn open_database(name: &str, version: u32) -> Result<Pending, JsValue>;
    #[wasm_bindgen(catch, js_namespace = IDBKeyRange)]
    fn bound(first: f64, last: f64) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, js_name = createObjectStore)]
    fn create_table(this: &Store, name: &str);
    #[wasm_bindgen(catch, method)]
    fn transaction(this: &Store, name: &str, mode: &str, how: &JsValue) -> Result<Pending, JsValue>;

    #[wasm_bindgen(method, js_name = addEventListener)]
    fn on(this: &Pending, event: &str, handler: &Function);
    #[wasm_bindgen(method, getter)]
    fn result(this: &Pending) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn error(this: &Pending) -> JsValue;
    #[wasm_bindgen(method, js_name = objectStore)]
    fn table(this: &Pending, name: &str) -> Table;

    #[wasm_bindgen(method)]
    fn add(this: &Table, value: &str, key: f64);
    #[wasm_bindgen(method)]
    fn put(this: &Table, value: &str, key: f64);
    #[wasm_bindgen(method)]
    fn delete(this: &Table, range: &JsValue);
    #[wasm_bindgen(method, js_name = getAll)]
    fn get_all(this: &Table, range: &JsValue, most: u32) -> Pending;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub head: Head,
    /// The relay has said that its files hold the lines up to this one.
    pub delivered: u64,
}

impl Pending {
    async fn ended(&self, well: &str, badly: &str) -> Result<(), Failure> {
        let ended = Promise::new(&mut |resolve, reject| {
            self.on(well, &resolve);
            self.on(badly, &reject);
        });
        let ended = JsFuture::from(ended).await;
        ended.map(drop).map_err(|_| self.error().into())
    }
}

impl Store {
    pub async fn open() -> Result<Self, Failure> {
        let request = open_database(DATABASE, VERSION)?;
        let upgrading = request.clone();
        let create = Closure::<dyn Fn()>::new(move || {
            Self::unchecked_from_js(upgrading.result()).create_table(LINES);
        });
        request.on("upgradeneeded", create.as_ref().unchecked_ref());
        request.ended("success", "error").await?;
        Ok(request.result().unchecked_into())
    }

    async fn read<T: DeserializeOwned>(&self, first: u64, last: u64, most: u32) -> Result<Vec<T>, Failure> {
        if first > last {
            return Ok(Vec::new());
        }
        let table = self.transaction(LINES, "readonly", &JsValue::UNDEFINED)?.table(LINES);
        let request = table.get_all(&bound(first as f64, last as f64)?, most);
        request.ended("success", "error").await?;
        let texts: Vec<String> = serde_wasm_bindgen::from_value(request.result())?;
        let values = texts.iter().map(|text| serde_json::from_str(text));
        values.collect::<Result<_, _>>().map_err(malformed)
    }

    async fn write(&self, change: impl FnOnce(&Table)) -> Result<(), Failure> {
        // By default a commit can be lost with the power, after the relay has stored its lines.
        let how = JSON::parse(r#"{"durability":"strict"}"#)?;
        let transaction = self.transaction(LINES, "readwrite", &how)?;
        change(&transaction.table(LINES));
        transaction.ended("complete", "abort").await
    }

    pub async fn state(&self) -> Result<State, Failure> {
        let mut found = self.read(STATE_KEY, STATE_KEY, 1).await?;
        Ok(found.pop().unwrap_or_default())
    }

    /// The first `most` lines that are kept from `first` to `last`.
    pub async fn lines(&self, first: u64, last: u64, most: u32) -> Result<Vec<Line>, Failure> {
        self.read(first.max(1), last, most).await
    }

    /// Stores all or nothing. A number that is taken fails it, so the chain cannot fork.
    pub async fn append(&self, lines: &[Line], state: &State) -> Result<(), Failure> {
        let texts: Result<Vec<_>, _> = lines.iter().map(serde_json::to_string).collect();
        let texts = texts.map_err(malformed)?;
        let state = serde_json::to_string(state).map_err(malformed)?;
        self.write(|table| {
            for (line, text) in lines.iter().zip(&texts) {
                table.add(text, line.entry.n as f64);
            }
            table.put(&state, STATE_KEY as f64);
        })
        .await
    }

    pub async fn remove_through(&self, last: u64) -> Result<(), Failure> {
        let range = bound(1.0, last as f64)?;
        self.write(|table| table.delete(&range)).await
    }
}

fn malformed(error: serde_json::Error) -> Failure {
    JsValue::from(JsError::from(error)).into()
}
