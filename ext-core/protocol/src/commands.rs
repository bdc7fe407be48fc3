//! The one table of commands.

use serde_json::{Map, Value};

use crate::{
    Level,
    table::commands,
    values::{
        Button, ColorScheme, DropPosition, Fields, File, Format, List, LoadState, Modifier, Scalar, Severity, Step,
    },
};

commands! {
    /// Show the link, the switches and this agent's tab.
    "status" Status(none) [] "{}" {}

    /// List the open tabs. One that may not be read shows only its handle.
    "tabs" Tabs(none) [] "{}" {}

    /// Show a site's level and what decided it.
    "policy" Policy(none) [site] r#"{"site":"example.com"}"# {
        /// A host or an address.
        site: String,
    }

    /// Lower a site's level for all agents, until the person removes the limit.
    "limit" Limit(none) [site level] r#"{"site":"bank.example","level":"deny"}"# {
        /// A site pattern.
        site: String,
        /// The most that any agent may do there.
        level: Level,
    }

    /// Ask the person for several sites in one prompt, or for a tab or frame.
    "request_access" RequestAccess(none, tab) [sites] r#"{"sites":["example.com"],"level":"act","reason":"File the bug report"}"# {
        /// Hosts or addresses.
        sites: Option<List>,
        /// A tab's handle or a frame's ref, in place of sites.
        target: Option<String>,
        /// read (the default), act or full.
        level: Option<Level>,
        /// Shown to the person.
        reason: Option<String>,
    }

    /// Show or verify the audit trail.
    "audit" Audit(none) [] r#"{"last":20}"# {
        /// How many lines to show (default 20).
        last: Option<u32>,
        /// Show refusals only.
        #[serde(default)]
        denied: bool,
        /// Check the relay's files against the chain that the extension holds.
        #[serde(default)]
        verify: bool,
    }

    /// Cancel one of this agent's calls.
    "cancel" Cancel(none) [id] r#"{"id":"job-1"}"# {
        /// The id that the call was sent with.
        id: Scalar,
    }

    /// Outline the page: its visible text, and its controls with refs to act on.
    "snapshot" Snapshot(Read, tab) [target] "{}" {
        /// Cover the whole page, not just the part around the viewport.
        #[serde(default)]
        all: bool,
        /// List controls only.
        #[serde(default)]
        controls: bool,
        /// Outline this element only.
        target: Option<String>,
        /// Continue a reply that was cut.
        after: Option<Scalar>,
    }

    /// Search the whole page by text or role.
    "find" Find(Read, tab) [text] r#"{"text":"Sign in"}"# {
        /// Words to look for, in any case.
        text: Option<Scalar>,
        /// A role, such as button or link.
        role: Option<String>,
        /// Continue a reply that was cut.
        after: Option<Scalar>,
    }

    /// Read the main content, or a table as CSV or JSON.
    "text" Text(Read, tab) [target] r#"{"format":"markdown"}"# {
        /// markdown by default.
        format: Option<Format>,
        /// Read this element only.
        target: Option<String>,
        /// Continue a reply that was cut.
        after: Option<Scalar>,
    }

    /// Photograph the viewport, an element or the full page.
    "screenshot" Screenshot(Read, tab) [target] r#"{"labels":true}"# {
        /// Photograph this element only.
        target: Option<String>,
        /// Photograph the full page.
        #[serde(default)]
        full: bool,
        /// Draw refs on the controls.
        #[serde(default)]
        labels: bool,
    }

    /// Print the page to PDF.
    "pdf" Pdf(Read, tab) [] "{}" {}

    /// Show console messages and uncaught errors that are new.
    "console" Console(Read, tab) [] r#"{"level":"error"}"# {
        /// The least severe kind to show.
        level: Option<Severity>,
        /// Show what came after this entry; 0 for all that is kept.
        after: Option<Scalar>,
    }

    /// List the page's requests, or show one in detail.
    "network" Network(Read, tab) [filter] r#"{"filter":"/api/"}"# {
        /// Text in the address, a method, a type, a status, or "failed".
        filter: Option<Scalar>,
        /// One request's id: shows its headers, and its bodies at full.
        id: Option<Scalar>,
    }

    /// Wait for a target, text, address or load state.
    "wait" Wait(Read, tab) [target] r#"{"text":"Saved"}"# {
        /// An element to wait for.
        target: Option<String>,
        /// Visible text to wait for.
        text: Option<Scalar>,
        /// Text that the address must hold.
        url: Option<String>,
        /// A load state to wait for.
        load: Option<LoadState>,
        /// Wait for the target or text to go away instead.
        #[serde(default)]
        gone: bool,
    }

    /// Scroll the page or an inner scroller, or bring a target into view.
    "scroll" Scroll(Read, tab) [target] r#"{"by":600}"# {
        /// The scroller to move; with neither by nor to, the element to show.
        target: Option<String>,
        /// Pixels down (600, -600), "x,y", or up, down, left or right for one screen.
        by: Option<Scalar>,
        /// top, bottom, pixels from the top, or a target.
        to: Option<Scalar>,
    }

    /// Open an address in a new tab, which becomes this agent's tab.
    "open" Open(Act) [url] r#"{"url":"https://example.com"}"# {
        /// An http or https address.
        url: String,
        /// Bring the tab to the front.
        #[serde(default)]
        focus: bool,
    }

    /// Go to an address, or back, forward or reload.
    "navigate" Navigate(Act, tab) [url] r#"{"url":"https://example.com/docs"}"# {
        /// An address, or back, forward or reload.
        url: String,
    }

    /// Close a tab. One that this agent did not open must be named.
    "close" Close(Act, tab) [tab] r#"{"tab":"t3"}"# {}

    /// Bring a tab to the front.
    "focus" Focus(Act, tab) [tab] r#"{"tab":"t3"}"# {}

    /// Click a target.
    "click" Click(Act, tab) [target] r#"{"target":"e5"}"# {
        /// A ref (e5), a role and name (button "Save"), a point (120,340) or a CSS selector.
        target: String,
        /// left by default.
        button: Option<Button>,
        /// 2 for a double click, 3 for a triple.
        count: Option<u8>,
        /// Keys to hold.
        #[serde(default)]
        modifiers: Vec<Modifier>,
        /// The state to leave a checkbox in; no click if it is there already.
        checked: Option<bool>,
    }

    /// Move the pointer over a target.
    "hover" Hover(Act, tab) [target] r#"{"target":"e5"}"# {
        /// The element or point.
        target: String,
    }

    /// Drag a target onto another, or by a distance.
    "drag" Drag(Act, tab) [target to] r#"{"target":"e5","to":"e9","position":"after"}"# {
        /// What to pick up.
        target: String,
        /// Where to drop it.
        to: Option<String>,
        /// Where in the drop target; on by default.
        position: Option<DropPosition>,
        /// A distance in pixels, "x,y", in place of to.
        by: Option<String>,
    }

    /// Set a field's value, or several. Submits only with enter.
    "fill" Fill(Act, tab) [target value] r#"{"target":"e3","value":"Ada"}"# {
        /// The field.
        target: Option<String>,
        /// The new value; true or false for a checkbox.
        value: Option<Scalar>,
        /// The suggestion to take after typing.
        pick: Option<Scalar>,
        /// Several fields in order, as {"target": value}.
        fields: Option<Fields>,
        /// Then press Enter in the last field.
        #[serde(default)]
        enter: bool,
    }

    /// Choose from a select or an ARIA list.
    "select" Select(Act, tab) [target value] r#"{"target":"e4","value":"Norway"}"# {
        /// The list.
        target: String,
        /// An option's label or value, or several.
        value: List,
    }

    /// Type text with real key events, after what the field holds.
    "type" Type(Act, tab) [target text] r#"{"target":"e3","text":"milk","enter":true}"# {
        /// The field; by default the one with focus.
        target: Option<String>,
        /// What to type.
        text: Scalar,
        /// Press Enter afterwards.
        #[serde(default)]
        enter: bool,
    }

    /// Press a key or a chord.
    "press" Press(Act, tab) [key] r#"{"key":"Control+a"}"# {
        /// Such as Enter, ArrowDown or Control+a.
        key: Scalar,
        /// How many times.
        repeat: Option<u16>,
        /// The element to focus first.
        target: Option<String>,
    }

    /// Answer the open alert, confirm, prompt or leave-page dialog.
    "dialog" Dialog(Act, tab) [accept text] r#"{"accept":true}"# {
        /// true to accept, false to dismiss.
        accept: bool,
        /// The answer to a prompt.
        text: Option<Scalar>,
    }

    /// Emulate a screen or a preference. With no parameters, undo it.
    #[derive(Clone, Default, PartialEq)]
    "emulate" Emulate(Act, tab) [width height] r#"{"width":390,"height":844,"mobile":true}"# {
        /// Viewport width in CSS pixels.
        width: Option<u32>,
        /// Viewport height in CSS pixels.
        height: Option<u32>,
        /// Device pixels to a CSS pixel.
        scale: Option<f64>,
        /// A phone's layout and touch.
        mobile: Option<bool>,
        /// The preferred colour scheme.
        color_scheme: Option<ColorScheme>,
        /// Prefer reduced motion.
        reduced_motion: Option<bool>,
        /// Cut the tab off the network.
        offline: Option<bool>,
    }

    /// Give files to a file input, or to the chooser that a target opens.
    "upload" Upload(Act, tab) [target files] r#"{"target":"e7","files":[{"name":"a.txt","base64":"aGk="}]}"# {
        /// The file input, or the button that opens a chooser.
        target: String,
        /// Up to 50 MB in all.
        files: Vec<File>,
    }

    /// Hand the tab to the person, to sign in or solve a challenge, and wait for it back.
    "handover" Handover(Act, tab) [message] r#"{"message":"Please sign in"}"# {
        /// What the person should do.
        message: String,
    }

    /// Run JavaScript in the page and return its value. Promises are awaited.
    "eval" Eval(Full, tab) [code] r#"{"code":"document.title"}"# {
        /// An expression or statements.
        code: String,
    }

    /// Send one tab-scoped DevTools Protocol command from the allowlist.
    "cdp" Cdp(Full, tab) [method params] r#"{"method":"Performance.getMetrics"}"# {
        /// Such as Performance.getMetrics.
        method: String,
        /// The command's parameters.
        params: Option<Map<String, Value>>,
    }

    /// Run steps in order, each under its own level, and stop at the first failure.
    "batch" Batch(none, tab) [steps] r#"{"steps":[{"method":"click","params":{"target":"e5"},"expect":{"text":"Saved"}}]}"# {
        /// Up to 100 steps.
        steps: Vec<Step>,
    }
}

impl Command {
    /// The target that the command starts from. When it is a ref, it picks the tab.
    pub fn target(&self) -> Option<&str> {
        match self {
            Self::Click(Click { target, .. })
            | Self::Hover(Hover { target, .. })
            | Self::Drag(Drag { target, .. })
            | Self::Select(Select { target, .. })
            | Self::Upload(Upload { target, .. }) => Some(target),
            Self::Fill(Fill { fields: Some(fields), .. }) => fields.0.first().map(|field| field.target.as_str()),
            Self::Snapshot(Snapshot { target, .. })
            | Self::Text(Text { target, .. })
            | Self::Screenshot(Screenshot { target, .. })
            | Self::Wait(Wait { target, .. })
            | Self::Scroll(Scroll { target, .. })
            | Self::Fill(Fill { target, .. })
            | Self::Type(Type { target, .. })
            | Self::Press(Press { target, .. }) => target.as_deref(),
            _ => None,
        }
    }
}
