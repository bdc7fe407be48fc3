//! The command table as tools. The list is paid for in every conversation, so it is kept small.

use std::collections::BTreeMap;

use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};
use tablatch_protocol::{Code, Envelope, Error, Request, Spec, TABLE, spec};
use tablatch_server::reads_only;

use crate::client::{
    input,
    params::{self, Kind, Param},
};

/// The methods that are tools of their own. The others share `inspect` and `more`.
const COMMON: &[&str] = &[
    "tabs",
    "open",
    "navigate",
    "snapshot",
    "find",
    "text",
    "screenshot",
    "wait",
    "scroll",
    "click",
    "fill",
    "select",
    "type",
    "press",
    "batch",
    "request_access",
];
/// The parameters whose names do not say enough.
const EXPLAINED: &[(&str, &str)] = &[
    ("click", "target"),
    ("snapshot", "all"),
    ("snapshot", "after"),
    ("scroll", "by"),
    ("scroll", "to"),
    ("fill", "pick"),
    ("fill", "fields"),
    ("press", "key"),
];
/// Each shared tool's name, and whether it only reads.
const GROUPS: [(&str, bool); 2] = [("inspect", true), ("more", false)];

pub fn exists(name: &str) -> bool {
    spec(name).is_ok() || GROUPS.iter().any(|group| group.0 == name)
}

/// `paths` says whether `upload` may name files on this machine.
pub fn list(paths: bool) -> Vec<Value> {
    let (common, rare): (Vec<_>, Vec<_>) = TABLE.iter().partition(|spec| COMMON.contains(&spec.name));
    let groups = GROUPS.map(|(name, reading)| {
        let members = rare.iter().filter(|spec| reads_only(spec) == reading);
        let lines: Vec<_> = members.map(|spec| signature(spec, paths)).collect();
        let properties = json!({ "method": { "type": "string" }, "params": { "type": "object" }, "timeout_ms": { "type": "integer" } });
        tool(name, &format!("Call one method:\n{}", lines.join("\n")), properties, vec!["method"], reading)
    });
    common.into_iter().map(own_tool).chain(groups).collect()
}

fn own_tool(spec: &Spec) -> Value {
    let params = params::of(spec);
    let mut properties: Map<_, _> = params.iter().map(|param| (param.name.clone(), property(spec, param))).collect();
    match spec.name {
        "tabs" | "open" => properties.insert("browser".to_owned(), json!({ "type": "string" })),
        "wait" | "batch" => properties.insert("timeout_ms".to_owned(), json!({ "type": "integer" })),
        _ => None,
    };
    let required = params.iter().filter(|param| param.required).map(|param| param.name.as_str());
    let help = if spec.name == "batch" { format!("{} {}", spec.help, spec.example) } else { spec.help.to_owned() };
    tool(spec.name, &help, properties.into(), required.collect(), reads_only(spec))
}

fn tool(name: &str, description: &str, properties: Value, required: Vec<&str>, reading: bool) -> Value {
    let mut tool = json!({ "name": name, "description": description, "inputSchema": { "type": "object", "properties": properties } });
    if !required.is_empty() {
        tool["inputSchema"]["required"] = required.into();
    }
    if reading {
        tool["annotations"] = json!({ "readOnlyHint": true });
    }
    tool
}

/// One plain type for each parameter: several model APIs refuse unions.
fn property(spec: &Spec, param: &Param) -> Value {
    let text = if param.choices.is_empty() {
        json!({ "type": "string" })
    } else {
        json!({ "type": "string", "enum": param.choices })
    };
    let mut schema = match param.kind {
        Kind::Switch | Kind::Boolean => json!({ "type": "boolean" }),
        Kind::Number => json!({ "type": "number" }),
        Kind::Text => text,
        Kind::Texts | Kind::Files => json!({ "type": "array", "items": text }),
        Kind::Json if param.name == "steps" => {
            json!({ "type": "array", "items": { "type": "object" } })
        }
        Kind::Json => json!({ "type": "object" }),
    };
    if EXPLAINED.contains(&(spec.name, &param.name)) {
        schema["description"] = param.help.as_str().into();
    }
    schema
}

/// Such as `hover(target) Move the pointer over a target`.
fn signature(spec: &Spec, paths: bool) -> String {
    let shown = params::of(spec).into_iter().filter(|param| param.name != "tab" || spec.positional.contains(&"tab"));
    let names: Vec<_> = shown
        .map(|param| match param.kind {
            Kind::Files if paths => "files:[path]".to_owned(),
            Kind::Files => "files:[{name,base64}]".to_owned(),
            _ => param.name,
        })
        .collect();
    format!(
        "{}({}) {}",
        spec.name,
        names.join(","),
        spec.help.split(". ").next().unwrap_or_default().trim_end_matches('.')
    )
}

/// A tool call as a method and its parameters, which stay text so that fields keep their order.
pub struct Call {
    pub method: &'static str,
    pub params: BTreeMap<String, Box<RawValue>>,
}

impl Call {
    pub fn parse(tool: &str, arguments: Option<&RawValue>) -> Result<Self, Error> {
        let mut params = members(arguments)?;
        let Some((_, reading)) = GROUPS.iter().find(|group| group.0 == tool) else {
            return Ok(Self { method: spec(tool)?.name, params });
        };
        let spec = spec(&take::<String>(&mut params, "method")?.unwrap_or_default())?;
        // A client may run `inspect` unasked, on the strength of its annotation.
        if *reading && !reads_only(spec) {
            return Err(Error::new(Code::BadRequest, format!("{} does more than read", spec.name))
                .hint("call it through `more`"));
        }
        let inner = members(params.remove("params").as_deref())?;
        params.extend(inner);
        Ok(Self { method: spec.name, params })
    }

    pub fn request(mut self, agent: String) -> Result<Request, Error> {
        let (browser, timeout_ms) = (take(&mut self.params, "browser")?, take(&mut self.params, "timeout_ms")?);
        if matches!(self.method, "open" | "navigate") {
            let url = take::<String>(&mut self.params, "url")?.and_then(|url| to_raw_value(&input::address(&url)).ok());
            self.params.extend(url.map(|url| ("url".to_owned(), url)));
        }
        let params = to_raw_value(&self.params).ok();
        Ok(Request { method: self.method.to_owned(), params, agent: Some(agent), browser, timeout_ms, id: None })
    }
}

/// An object's members, without the nulls that some models send for what they leave out.
fn members(object: Option<&RawValue>) -> Result<BTreeMap<String, Box<RawValue>>, Error> {
    let mut members: BTreeMap<String, Box<RawValue>> = serde_json::from_str(object.map_or("{}", RawValue::get))
        .map_err(|_| Error::new(Code::BadRequest, "the arguments and params must be JSON objects"))?;
    members.retain(|_, value| value.get() != "null");
    Ok(members)
}

fn take<T: serde::de::DeserializeOwned>(
    params: &mut BTreeMap<String, Box<RawValue>>,
    name: &str,
) -> Result<Option<T>, Error> {
    let value = params.remove(name).map(|value| serde_json::from_str(value.get())).transpose();
    value.map_err(|error| Error::new(Code::BadRequest, format!("{name}: {:.200}", error.to_string())))
}

/// There is no `structuredContent`: it would double the tokens, and one client then drops the text.
pub fn result(envelope: Envelope) -> Value {
    let mut content = vec![json!({ "type": "text", "text": envelope.text })];
    let data = envelope.data.unwrap_or_default();
    if let (Some(base64), Some(mime)) = (data.get("base64"), data.get("mime").and_then(Value::as_str)) {
        content.push(if mime.starts_with("image/") {
            json!({ "type": "image", "data": base64, "mimeType": mime })
        } else {
            json!({ "type": "resource", "resource": { "uri": "tablatch:capture", "mimeType": mime, "blob": base64 } })
        });
    }
    json!({ "content": content, "isError": !envelope.ok })
}
