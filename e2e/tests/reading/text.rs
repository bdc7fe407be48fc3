use tablatch_e2e::{Value, json};

use crate::{Tab, content};

const MARKDOWN: &str = r#"# Tides

The **moon** pulls the [open sea](https://sea.test/a_%28b%29); see `tide()`. Not [a\](link) or \<b>.

3. Ebb
   - Slack
4. Flood

> Time and tide

```rust
fn tide() {
    rise();

}
```

| Port | Height | Height |
| --- | --- | --- |
| Port | Low | High |
| Hull, "old" | -0.5 | =1+1 |
| A\|B |  | @SUM(A1) |

| New | Full |
| --- | --- |
"#;

#[test]
fn the_main_content_comes_in_each_format() {
    let tab = Tab::at("/reading/article.html");
    let text = |params: Value| tab.ok("text", params);
    assert_eq!(content(text(json!({})).has("target=body")), MARKDOWN);
    text(json!({ "target": "body" })).has("Site menu").has("Site footer");
    text(json!({ "format": "plain" })).has("The moon pulls the open sea; see tide().");
    text(json!({ "format": "html" })).has("<code>tide()</code>. Not [a](link) or &lt;b&gt;.").lacks("class");

    tab.rpc("text", json!({ "format": "csv" })).fails("ambiguous").has(r#"grid "Moons""#);
    let csv = text(json!({ "format": "csv", "target": "#heights" }));
    assert_eq!(
        csv.data["content"],
        "Port,Height,Height\nPort,Low,High\n\"Hull, \"\"old\"\"\",-0.5,'=1+1\nA|B,,'@SUM(A1)\n"
    );
    let rows =
        |target| serde_json::from_str::<Value>(content(&text(json!({ "format": "json", "target": target })))).unwrap();
    assert_eq!(rows("#heights")[1], json!({ "Port": "A|B", "Height Low": "", "Height High": "@SUM(A1)" }));
    assert_eq!(rows(r#"grid "Moons""#), json!([["New", "Full"]]));
}

#[test]
fn a_long_text_is_paged_whole_and_never_inside_a_character() {
    let tab = Tab::with("<p id=p style='word-break:break-all'></p><script>p.textContent = 'é😀'.repeat(9000)</script>");
    assert_eq!(tab.paged("text", json!({})).replace('\n', ""), "é😀".repeat(9000));
    assert_eq!(tab.paged("snapshot", json!({})).matches('😀').count(), 9000);
}
