//! The OpenAPI document of `POST /rpc`.

use serde_json::{Map, Value, json};
use tablatch_protocol::{Code, DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, Spec, TABLE, VERSION};
use tablatch_server::limits;

pub fn document(port: u16) -> Value {
    let reference = |name: &str| format!("#/components/schemas/{name}");
    let content = |name: &str| json!({ "application/json": { "schema": { "$ref": reference(name) } } });
    let mapping: Map<_, _> = TABLE.iter().map(|spec| (spec.name.to_owned(), reference(spec.name).into())).collect();

    let mut schemas: Map<_, _> = TABLE.iter().map(|spec| (spec.name.to_owned(), request(spec))).collect();
    let choices: Vec<_> = mapping.values().map(|path| json!({ "$ref": path })).collect();
    schemas.insert(
        "Request".to_owned(),
        json!({ "oneOf": choices, "discriminator": { "propertyName": "method", "mapping": mapping } }),
    );
    schemas.extend([("Reply".to_owned(), envelope(true)), ("Failure".to_owned(), envelope(false))]);

    let mut responses = json!({ "200": { "description": "The command worked.", "content": content("Reply") } });
    for status in Code::ALL.iter().map(|code| code.status()) {
        let codes = Code::ALL.iter().filter(|code| code.status() == status);
        let lines: Vec<_> = codes.map(|code| format!("`{}`: {}", code.name(), code.meaning())).collect();
        responses[status.to_string()] = json!({ "description": lines.join("\n\n"), "content": content("Failure") });
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Tablatch", "version": VERSION, "description": env!("CARGO_PKG_DESCRIPTION") },
        "servers": [{ "url": format!("http://127.0.0.1:{port}") }],
        "security": [{ "token": [] }],
        "paths": { "/rpc": { "post": {
            "operationId": "rpc",
            "summary": "Run one method in the browser.",
            "requestBody": { "required": true, "content": content("Request") },
            "responses": responses,
        } } },
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "description": "Printed by `tablatch token`." } },
            "schemas": schemas,
        },
    })
}

fn request(spec: &Spec) -> Value {
    let mut params = (spec.schema)();
    for key in ["$schema", "title", "description"] {
        params.remove(key);
    }
    let required = if params.get("required").is_some() { json!(["method", "params"]) } else { json!(["method"]) };
    let label = |description| json!({ "type": "string", "maxLength": limits::LABEL_CHARS, "description": description });
    let needs = spec.level.map(|level| format!(" Needs the level `{level}`.")).unwrap_or_default();
    json!({
        "type": "object",
        "description": format!("{}{needs}", spec.help),
        "required": required,
        "additionalProperties": false,
        "properties": {
            "method": { "type": "string", "const": spec.name },
            "params": params,
            "agent": label("The caller's name, for its tabs and the audit trail."),
            "browser": label("Which browser, when several are connected."),
            "id": label("A name for this call, which `cancel` takes."),
            "timeout_ms": { "type": "integer", "minimum": 1, "maximum": MAX_TIMEOUT_MS, "default": DEFAULT_TIMEOUT_MS },
        },
        "examples": [{ "method": spec.name, "params": serde_json::from_str::<Value>(spec.example).unwrap_or_default() }],
    })
}

fn envelope(ok: bool) -> Value {
    let mut schema = json!({
        "type": "object",
        "required": ["ok", "text", if ok { "data" } else { "error" }],
        "additionalProperties": false,
        "properties": {
            "ok": { "type": "boolean", "const": ok },
            "text": { "type": "string", "description": "What the agent reads." },
            "data": { "type": "object", "description": "The same, structured." },
        },
    });
    if !ok {
        let codes: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
        schema["properties"]["error"] = json!({
            "type": "object",
            "required": ["code", "message"],
            "properties": { "code": { "type": "string", "enum": codes }, "message": { "type": "string" }, "hint": { "type": "string" } },
        });
    }
    schema
}
