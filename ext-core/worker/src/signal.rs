//! Waking the tasks that wait for some state to change.

use std::{cell::RefCell, future::Future};

use futures::channel::oneshot;

#[derive(Default)]
pub struct Signal(RefCell<Vec<oneshot::Sender<()>>>);

impl Signal {
    /// Ends at the first [`raise`](Self::raise) after this call, even if it is polled later.
    pub fn next(&self) -> impl Future<Output = ()> + use<> {
        let (wake, woken) = oneshot::channel();
        let mut waiting = self.0.borrow_mut();
        waiting.retain(|wake| !wake.is_canceled());
        waiting.push(wake);
        async {
            let _ = woken.await;
        }
    }

    pub fn raise(&self) {
        for wake in self.0.take() {
            let _ = wake.send(());
        }
    }
}

/// Runs its closure when dropped. Commands are stopped by dropping them, so this is how they tidy up.
#[must_use]
pub struct Finally(Option<Box<dyn FnOnce()>>);

impl Finally {
    pub fn new(tidy: impl FnOnce() + 'static) -> Self {
        Self(Some(Box::new(tidy)))
    }

    pub fn dismiss(mut self) {
        self.0 = None;
    }
}

impl Drop for Finally {
    fn drop(&mut self) {
        if let Some(tidy) = self.0.take() {
            tidy();
        }
    }
}
