//! From nothing to a first command. It goes once an agent has called.

use leptos::prelude::*;

use crate::worker::worker;

#[component]
pub fn Welcome() -> impl IntoView {
    let shared = worker().pick(|view| !view.grants.is_empty() || view.rule_count > 0);
    view! {
        <section id="welcome" class="card">
            <h2 class="label">"Your first command"</h2>
            <ol class="steps">
                <li class:done=shared>"Go to a web page and press " <strong>"Share this tab"</strong> "."</li>
                <li>"In a terminal, run " <code>"tablatch snapshot"</code> " to see the page as an agent does."</li>
                <li>"Give your agent the MCP server " <code>"tablatch mcp"</code> ", or the guide from " <code>"tablatch skill"</code> "."</li>
            </ol>
        </section>
    }
}
