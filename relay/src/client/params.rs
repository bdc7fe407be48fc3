//! A method's parameters, read off its schema.

use serde_json::Value;
use tablatch_protocol::Spec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A boolean that is false unless given.
    Switch,
    Boolean,
    Number,
    Text,
    Texts,
    /// Files to upload.
    Files,
    /// An object, or a list of objects.
    Json,
}

pub struct Param {
    pub name: String,
    pub help: String,
    pub kind: Kind,
    pub required: bool,
    pub choices: Vec<String>,
}

/// The positional parameters in their order, then the others by name.
pub fn of(spec: &Spec) -> Vec<Param> {
    let schema = (spec.schema)().to_value();
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mut params: Vec<_> = properties
        .map(|(name, property)| Param {
            name: name.clone(),
            help: property["description"].as_str().unwrap_or_default().to_owned(),
            kind: kind(name, property),
            required: texts(&schema["required"]).contains(name),
            choices: [texts(&property["enum"]), texts(&property["items"]["enum"])].concat(),
        })
        .collect();
    params.sort_by_key(|param| spec.positional.iter().position(|name| *name == param.name).unwrap_or(usize::MAX));
    params
}

fn kind(name: &str, property: &Value) -> Kind {
    let types = texts(&property["type"]);
    let is = |wanted: &str| types.iter().any(|name| name == wanted);
    match () {
        () if name == "files" => Kind::Files,
        () if is("object") || property["items"]["type"] == "object" => Kind::Json,
        () if is("array") => Kind::Texts,
        () if is("string") => Kind::Text,
        () if is("boolean") && property["default"] == false => Kind::Switch,
        () if is("boolean") => Kind::Boolean,
        () => Kind::Number,
    }
}

/// The strings of a value that is one string or a list.
fn texts(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
