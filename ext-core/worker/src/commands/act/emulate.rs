//! Emulated screens and preferences. The browser undoes them when the debugger detaches.

use std::{cell::RefCell, collections::BTreeMap};

use futures::future::try_join_all;
use serde_json::{Value, json};
use tablatch_protocol::{Code, Error, Reply, commands::Emulate, values::ColorScheme};

use super::{keep_drawing, with_effects};
use crate::{Result, chrome::Json, debugger, gate::Permit, tabs::TabId};

const LINGER_MS: u64 = 30 * 60_000;
const MAX_SIDE: u32 = 10_000;

#[derive(Clone, Default, PartialEq)]
struct Emulation {
    width: Option<u32>,
    height: Option<u32>,
    scale: Option<f64>,
    mobile: Option<bool>,
    color_scheme: Option<ColorScheme>,
    reduced_motion: Option<bool>,
    offline: Option<bool>,
}

thread_local! {
    static EMULATED: RefCell<BTreeMap<TabId, Emulation>> = RefCell::default();
}

pub fn start() {
    debugger::on(|event| {
        if event.method == debugger::DETACHED {
            EMULATED.with_borrow_mut(|all| all.remove(&event.tab));
        }
    });
}

impl Emulation {
    fn over(self, old: Self) -> Self {
        Self {
            width: self.width.or(old.width),
            height: self.height.or(old.height),
            scale: self.scale.or(old.scale),
            mobile: self.mobile.or(old.mobile),
            color_scheme: self.color_scheme.or(old.color_scheme),
            reduced_motion: self.reduced_motion.or(old.reduced_motion),
            offline: self.offline.or(old.offline),
        }
    }

    fn scheme(&self) -> Option<&'static str> {
        self.color_scheme.map(|scheme| if scheme == ColorScheme::Dark { "dark" } else { "light" })
    }

    /// Zero and the empty string switch an override off.
    fn commands(&self) -> [(&'static str, Value); 4] {
        let mobile = self.mobile == Some(true);
        let motion = self.reduced_motion.map(|reduce| if reduce { "reduce" } else { "no-preference" });
        let features = [("prefers-color-scheme", self.scheme()), ("prefers-reduced-motion", motion)]
            .map(|(name, value)| json!({ "name": name, "value": value.unwrap_or_default() }));
        let screen = match (self.width, self.height, self.scale, mobile) {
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
                    "offline": self.offline == Some(true), "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1,
                }),
            ),
        ]
    }

    fn describe(&self) -> String {
        let flag = |value: Option<bool>, name: &str| (value == Some(true)).then(|| name.to_owned());
        let parts = [
            self.width.map(|width| format!("width {width}")),
            self.height.map(|height| format!("height {height}")),
            self.scale.map(|scale| format!("scale {}", Value::from(scale))),
            flag(self.mobile, "mobile"),
            self.scheme().map(str::to_owned),
            flag(self.reduced_motion, "reduced motion"),
            flag(self.offline, "offline"),
        ];
        match Vec::from_iter(parts.into_iter().flatten()).join(", ") {
            none if none.is_empty() => "emulation is off".to_owned(),
            parts => format!("emulating {parts}"),
        }
    }
}

pub async fn emulate(permit: &Permit, params: Emulate) -> Result<Reply> {
    let Emulate { width, height, scale, mobile, color_scheme, reduced_motion, offline, .. } = params;
    if [width, height].iter().flatten().any(|side| !(1..=MAX_SIDE).contains(side)) {
        return Err(Error::new(Code::BadRequest, format!("width and height must be from 1 to {MAX_SIDE}")));
    }
    if scale.is_some_and(|scale| !(0.25..=4.0).contains(&scale)) {
        return Err(Error::new(Code::BadRequest, "scale must be from 0.25 to 4"));
    }
    let (tab, session) = (permit.tab(), permit.debugger().await?);
    let mut wanted = Emulation { width, height, scale, mobile, color_scheme, reduced_motion, offline };
    let is_on = wanted != Emulation::default();
    if is_on {
        wanted = wanted.over(EMULATED.with_borrow(|all| all.get(&tab).cloned()).unwrap_or_default());
        debugger::linger(tab, LINGER_MS);
    }
    let _drawing = keep_drawing(tab);
    with_effects(permit, async {
        EMULATED.with_borrow_mut(|all| all.insert(tab, wanted.clone()));
        try_join_all(wanted.commands().map(|(method, params)| session.send::<Json>(method, params))).await?;
        // A page hears of a new size or preference when it next draws.
        permit.probe::<Json>("drawn", json!({})).await?;
        Ok(wanted.describe())
    })
    .await
}
