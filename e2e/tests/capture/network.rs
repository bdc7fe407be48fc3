use tablatch_e2e::{Agent, Reply, Response, json};

use crate::{RIG, once_it_has, open};

/// The newest request that matches, in detail.
fn detail(agent: &Agent, filter: &str) -> Reply {
    let list = agent.ok("network", json!({ "filter": filter }));
    let id = &list.data["requests"].as_array().unwrap().last().unwrap()["id"];
    let reply = agent.ok("network", json!({ "id": id }));
    println!("{}", reply.text);
    reply
}

#[test]
fn each_outcome_is_told_as_it_was() {
    RIG.site.route("/slow", Response::html("").delay(20_000));
    RIG.site.route("/broken", Response::html("no").status(500));
    RIG.site.route("/moved", Response::redirect("/broken"));
    let away = RIG.url("docs", "/broken");
    let script = format!(
        "<script>fetch('/moved?token=token-marker').then((r) => r.text()); fetch('{away}').catch(() => {{}});
        new WebSocket(`ws://${{location.host}}/nothing`); fetch('/slow?pending'); fetch('/slow?aborted', {{ signal: AbortSignal.timeout(100) }}).catch(() => {{}})</script>"
    );
    RIG.site.page("/outcomes", &script);
    let agent = open(&RIG, "shop", "/outcomes");
    let wanted = [
        "/outcomes 200 document",
        "?aborted aborted fetch",
        "/broken 500 fetch",
        "failed (CORS",
        "/nothing failed (WebSocket error)",
    ];
    once_it_has(&agent, "network", json!({}), &wanted)
        .has("/moved?token=*** 30")
        .has("?pending pending fetch")
        .lacks("marker");
    let list = |filter: &str| agent.ok("network", json!({ "filter": filter }));
    list("failed").has("/broken").lacks("document").lacks("pending");
    list("5xx get").has("/broken").lacks("/moved");
    list("token-m").has("no matching requests");
    agent.rpc("network", json!({ "id": 999 })).fails("not_found");
}

#[test]
fn bodies_need_full_where_they_came_from_and_secrets_stay_masked() {
    let answer = Response::new("application/json", r#"{"name":"Ada","refresh_token":"a-marker"}"#);
    RIG.site.route("/api", answer.header("Access-Control-Allow-Origin", "*").header("X-Api-Key", "b-marker"));
    let elsewhere = RIG.url("docs", "/api?elsewhere");
    let script = format!(
        "<script>(async () => {{
            const post = async (url, body, headers) => (await fetch(url, {{ method: 'POST', body, headers }})).text();
            await post('/api?json', JSON.stringify({{ user: 'ada', password: 'c \"x\" marker', cvv: 737 }}), {{ Authorization: 'Bearer d-marker' }});
            await post('/api?form', new URLSearchParams({{ 'user[password]': 'e-marker', item: 'tea' }}));
            const parts = new FormData(); parts.set('card_number', 'f-marker'); parts.set('note', 'hello');
            await post('/api?parts', parts);
            await post('{elsewhere}', 'plain words');
            fetch('/done');
        }})()</script>"
    );
    RIG.site.page("/bodies", &script);
    let agent = open(&RIG, "app", "/bodies");
    once_it_has(&agent, "network", json!({}), &["/done"]);
    detail(&agent, "?json")
        .has(r#"{"user":"ada","password":"***","cvv":"***"}"#)
        .has(r#"{"name":"Ada","refresh_token":"***"}"#)
        .has(r#"authorization: "***""#)
        .lacks("marker");
    detail(&agent, "?form").has("item=tea").lacks("marker");
    detail(&agent, "?parts").has("hello").lacks("marker");
    detail(&agent, "?elsewhere").has("plain words").has("needs the level full").lacks("Ada");

    let agent = open(&RIG, "shop", "/bodies");
    once_it_has(&agent, "network", json!({}), &["/done"]);
    detail(&agent, "?json").has("content-type").lacks("Ada").lacks("ada").lacks("marker");
}

#[test]
fn a_site_below_read_is_named_by_no_hop_header_or_message() {
    let closed = RIG.url("other", "/path-marker");
    RIG.site.route("/hop", Response::redirect(&closed));
    let back = RIG.url("app", "/landing");
    let form = format!(
        "<meta name=referrer content=unsafe-url><form method=post action='{back}'><input name=a value=body-marker></form>
        <script>if (location.search) document.forms[0].submit()</script>"
    );
    RIG.site.page("/path-marker", &form);
    RIG.site.page("/landing", "Landed");
    RIG.site.page("/hops", "<script>fetch('/hop').catch(() => console.log('caught'))</script>");
    let agent = open(&RIG, "app", "/hops");
    let hidden = |reply: &Reply| {
        reply.lacks("marker").lacks("other.localhost");
    };
    hidden(&once_it_has(&agent, "console", json!({ "after": 0 }), &["caught", "CORS"]));
    hidden(&once_it_has(&agent, "network", json!({}), &["(no access) fetch"]));
    hidden(detail(&agent, "/hop 30x").has(r#"location: "(no access)""#));

    // The person signs in elsewhere, and that page posts them back.
    let page = RIG.browser.page("/hops");
    page.eval(&format!("location.href = '{closed}?go'"));
    page.wait_for_text("Landed");
    hidden(&once_it_has(&agent, "network", json!({}), &["/landing 200 document"]));
    hidden(detail(&agent, "/landing").has("Landed"));
}
