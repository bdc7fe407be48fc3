//! Pages at and past the limits. How the work grows is measured natively, in the page crate.

use tablatch_e2e::{Rig, json};

use crate::Tab;

#[test]
fn huge_pages_get_bounded_answers_and_the_worker_lives_on() {
    let rig = Rig::with_rules(&[("app.localhost", "act")]);
    rig.site.page("/blank", "<body></body>");
    let tab = Tab::in_rig(&rig, "/blank");
    let agent = tab.timeout(300_000);
    let draw = |script: &str| {
        tab.page.eval(&format!("document.body.replaceChildren(); {{ {script} }} document.body.offsetHeight"));
        assert!(agent.ok("snapshot", json!({})).text.chars().count() <= 8_000);
    };
    let bounded = |method, params| {
        let reply = agent.ok(method, params);
        assert!(reply.raw.len() < 200_000);
        reply
    };

    // The parser stops nesting at 512, and a script can go on until the renderer's own stack ends.
    draw(
        "let at = document.body; for (let n = 0; n < 1500; n++) { at = at.appendChild(document.createElement(n % 2 ? 'div' : 'nav')); at.role = n % 9 ? null : 'treeitem' } at.innerHTML = '<button>Deepest</button>'",
    );
    bounded("snapshot", json!({ "all": true })).has(r#"button "Deepest""#);
    bounded("snapshot", json!({ "target": r#"button "Deepest""# }));
    bounded("text", json!({ "format": "html" })).has("Deepest");

    draw(
        "document.body.innerHTML = '<button>Big</button><input>'; const big = 'x'.repeat(1e7); document.body.firstChild.ariaLabel = big; document.body.lastChild.setAttribute('placeholder', big)",
    );
    bounded("snapshot", json!({ "all": true })).has("xxx\"…");

    draw(
        "document.body.innerHTML = '<pre></pre>'; document.body.firstChild.textContent = ('word '.repeat(20) + '\\n').repeat(1e5) + 'needle'",
    );
    bounded("find", json!({ "text": "needle" })).has("1 match");
    bounded("text", json!({})).has("continue with after");

    draw(
        "document.body.innerHTML = Array.from({ length: 200 }, (_, part) => '<section>' + Array.from({ length: 250 }, (_, n) => `<p><b>Row</b> <i>${part}-${n}</i> <a href=#>Open</a></p>`).join('') + '</section>').join('')",
    );
    bounded("find", json!({ "text": "Row 199-249" })).has("1 match");

    draw(
        "document.body.innerHTML = ('<section>' + '<i></i>'.repeat(1000) + '</section>').repeat(620) + '<button>Past the end</button>'",
    );
    bounded("snapshot", json!({ "all": true })).has("too large");
    agent.rpc("snapshot", json!({ "target": r#"button "Past the end""# })).fails("too_large");
    bounded("snapshot", json!({ "target": "body > button" })).has("Past the end");
}
