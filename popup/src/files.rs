//! Files that the person picks and saves.

use leptos::prelude::*;
use tablatch_policy::popup::{Message, Outcome, Query};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, File, FileReader, Url};

use crate::worker::{Worker, ask};

/// `FileReader` honours a byte order mark, so it also reads the UTF-16 that PowerShell writes.
pub fn read(file: &File, then: impl FnOnce(Option<String>) + 'static) {
    let Ok(reader) = FileReader::new() else {
        return then(None);
    };
    let done = reader.clone();
    let done = Closure::once_into_js(move || then(done.result().ok().and_then(|text| text.as_string())));
    reader.set_onloadend(Some(done.unchecked_ref()));
    let _ = reader.read_as_text(file);
}

/// Saves the text that the worker answers `query` with.
pub fn save(worker: Worker, query: Query, name: &'static str) {
    ask(Message::Query(query), move |answer| match answer {
        Ok(Outcome::Text(text)) if download(&text, name).is_ok() => {}
        Ok(_) => worker.refusal.set(Some("The browser would not save the file.".to_owned())),
        Err(cause) => worker.refusal.set(Some(cause)),
    });
}

fn download(text: &str, name: &str) -> Result<(), JsValue> {
    let blob = Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into()))?;
    let link = document().create_element("a")?;
    link.set_attribute("href", &Url::create_object_url_with_blob(&blob)?)?;
    link.set_attribute("download", name)?;
    link.unchecked_into::<web_sys::HtmlElement>().click();
    Ok(())
}
