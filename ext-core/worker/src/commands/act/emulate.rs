//! Emulated screens and preferences. The browser undoes them when the debugger detaches.

use std::{cell::RefCell, collections::BTreeMap};

use futures::future::try_join_all;
use serde_json::{Value, json};
use tablatch_protocol::{Code, Error, Reply, commands::Emulate, values::ColorScheme};

use super::{keep_drawing, with_effects};
use crate::{Result, chrome::Json, debugger, gate::Permit, tabs::TabId};

const LINGER_MS: u64 = 30 * 60_000;
const MAX_SIDE: u32 = 10_000;

thread_local! {
    static EMULATED: RefCell<BTreeMap<TabId, Emulate>> = RefCell::default();
}

pub fn start() {
    debugger::on(|event| {
        if event.method == debugger::DETACHED {
            EMULATED.with_borrow_mut(|all| all.remove(&event.tab));
        }
    });
}

fn over(it: Emulate, old: Emulate) -> Emulate {
    Emulate {
        width: it.width.or(old.width),
        height: it.height.or(old.height),
        scale: it.scale.or(old.scale),
        mobile: it.mobile.or(old.mobile),
        color_scheme: it.color_scheme.or(old.color_scheme),
        reduced_motion: it.reduced_motion.or(old.reduced_motion),
        offline: it.offline.or(old.offline),
        tab: None,
    }
}

fn scheme(it: &Emulate) -> Option<&'static str> {
    it.color_scheme.map(|scheme| if scheme == ColorScheme::Dark { "dark" } else { "light" })
}

/// Zero and the empty string switch an override off.
fn commands(it: &Emulate) -> [(&'static str, Value); 4] {
    let mobile = it.mobile == Some(true);
    let motion = it.reduced_motion.map(|reduce| if reduce { "reduce" } else { "no-preference" });
    let features = [("prefers-color-scheme", scheme(it)), ("prefers-reduced-motion", motion)]
        .map(|(name, value)| json!({ "name": name, "value": value.unwrap_or_default() }));
    let screen = match (it.width, it.height, it.scale, mobile) {
        (None, None, None, false) => ("Emulation.clearDeviceMetricsOverride", json!({})),
        (width, height, scale, _) => (
            "Emulation.setDeviceMetricsOverride",
            json!({
                "width": width.unwrap_or(0), "height": height.unwrap_or(0), "deviceScaleFactor": scale.unwrap_or(0.0), "mobile": mobile,
            }),
        ),
    };
    [
        screen,
        ("Emulation.setTouchEmulationEnabled", json!({ "enabled": mobile })),
        ("Emulation.setEmulatedMedia", json!({ "features": features })),
        (
            "Network.emulateNetworkConditions",
            json!({
                "offline": it.offline == Some(true), "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1,
            }),
        ),
    ]
}

fn describe(it: &Emulate) -> String {
    let flag = |value: Option<bool>, name: &str| (value == Some(true)).then(|| name.to_owned());
    let parts = [
        it.width.map(|width| format!("width {width}")),
        it.height.map(|height| format!("height {height}")),
        it.scale.map(|scale| format!("scale {}", Value::from(scale))),
        flag(it.mobile, "mobile"),
        scheme(it).map(str::to_owned),
        flag(it.reduced_motion, "reduced motion"),
        flag(it.offline, "offline"),
    ];
    match Vec::from_iter(parts.into_iter().flatten()).join(", ") {
        none if none.is_empty() => "emulation is off".to_owned(),
        parts => format!("emulating {parts}"),
    }
}

pub async fn emulate(permit: &Permit, params: Emulate) -> Result<Reply> {
    let mut wanted = Emulate { tab: None, ..params };
    if [wanted.width, wanted.height].iter().flatten().any(|side| !(1..=MAX_SIDE).contains(side)) {
        return Err(Error::new(Code::BadRequest, format!("width and height must be from 1 to {MAX_SIDE}")));
    }
    if wanted.scale.is_some_and(|scale| !(0.25..=4.0).contains(&scale)) {
        return Err(Error::new(Code::BadRequest, "scale must be from 0.25 to 4"));
    }
    let (tab, session) = (permit.tab(), permit.debugger().await?);
    if wanted != Emulate::default() {
        wanted = over(wanted, EMULATED.with_borrow(|all| all.get(&tab).cloned()).unwrap_or_default());
        debugger::linger(tab, LINGER_MS);
    }
    let _drawing = keep_drawing(tab);
    with_effects(permit, async {
        EMULATED.with_borrow_mut(|all| all.insert(tab, wanted.clone()));
        try_join_all(commands(&wanted).map(|(method, params)| session.send::<Json>(method, params))).await?;
        // A page hears of a new size or preference when it next draws.
        permit.probe::<Json>("drawn", json!({})).await?;
        Ok(describe(&wanted))
    })
    .await
}
