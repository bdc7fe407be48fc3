//! Time, as the popup shows it and waits for it.

use std::time::Duration;

use js_sys::Date;
use leptos::prelude::*;
use tablatch_policy::Time;

use crate::worker::follow;

/// How long a control that has appeared, changed or moved ignores clicks: longer than it takes to
/// notice the change and hold back a click that was meant for something else.
const GUARD: Duration = Duration::from_millis(600);

#[derive(Clone, Copy)]
pub struct Clock(Trigger);

pub fn provide() {
    let tick = Trigger::new();
    set_interval(move || tick.notify(), Duration::from_secs(1));
    provide_context(Clock(tick));
}

pub fn clock() -> Clock {
    expect_context()
}

impl Clock {
    pub fn left(self, until: Time) -> String {
        format!("{} left", span(until.saturating_sub(self.now())))
    }

    pub fn ago(self, time: Time) -> String {
        match self.now().saturating_sub(time) {
            0..5_000 => "now".to_owned(),
            ms => format!("{} ago", span(ms)),
        }
    }

    fn now(self) -> Time {
        self.0.track();
        Date::now() as Time
    }
}

fn span(ms: Time) -> String {
    let (seconds, minutes) = (ms.div_ceil(1000), (ms + 30_000) / 60_000);
    match minutes {
        _ if seconds < 60 => format!("{seconds} s"),
        0..=90 => format!("{minutes} min"),
        91..2_880 => format!("{} h", (minutes + 30) / 60),
        _ => format!("{} days", minutes / 1_440),
    }
}

/// The local date and time, as `2027-01-04 09:30:05`.
pub fn stamp(time: Time) -> String {
    let date = Date::new(&(time as f64).into());
    format!(
        "{}-{:02}-{:02} {:02}:{:02}:{:02}",
        date.get_full_year(),
        date.get_month() + 1,
        date.get_date(),
        date.get_hours(),
        date.get_minutes(),
        date.get_seconds()
    )
}

/// True for a moment after each change of `source`, and also at first if `from_start`.
pub fn unsettled<T: PartialEq + Send + Sync + 'static>(source: Memo<T>, from_start: bool) -> Signal<bool> {
    let changes = Memo::new(move |count: Option<&u32>| {
        follow(source);
        count.map_or(u32::from(from_start), |count| count + 1)
    });
    let settled = RwSignal::new(0);
    Effect::new(move || {
        let count = changes.get();
        set_timeout(move || _ = settled.try_set(count), GUARD);
    });
    Signal::derive(move || changes.get() != settled.get())
}
