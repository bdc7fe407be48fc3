//! The clock and timers.

use std::{future::Future, pin::pin};

use futures::{
    channel::oneshot,
    future::{Either, select},
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Closure<dyn FnMut()>, ms: f64) -> f64;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: f64);
}

/// Unix milliseconds.
pub fn now() -> u64 {
    js_sys::Date::now() as u64
}

struct Timer(f64);

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(self.0);
    }
}

pub async fn sleep(ms: u64) {
    let (ring, rung) = oneshot::channel();
    let mut ring = Some(ring);
    let callback = Closure::new(move || {
        if let Some(ring) = ring.take_if(|_| !crate::chrome::is_retired()) {
            let _ = ring.send(());
        }
    });
    // A longer delay would overflow and fire at once.
    let _timer = Timer(set_timeout(&callback, ms.min(i32::MAX as u64) as f64));
    let _ = rung.await;
}

/// The result of whichever ends first; `a` if both have.
pub async fn race<T>(a: impl Future<Output = T>, b: impl Future<Output = T>) -> T {
    match select(pin!(a), pin!(b)).await {
        Either::Left((first, _)) | Either::Right((first, _)) => first,
    }
}

/// `None` if `work` takes longer than `ms`.
pub async fn within<T>(ms: u64, work: impl Future<Output = T>) -> Option<T> {
    race(async { Some(work.await) }, async {
        sleep(ms).await;
        None
    })
    .await
}
