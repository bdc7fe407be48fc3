//! The types of the commands' parameters.

use std::{fmt, ops::Deref};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

macro_rules! choices {
    ($($name:ident: $($variant:ident $(= $alias:literal)?)*;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "lowercase")]
        pub enum $name {
            $($(#[serde(alias = $alias)])? $variant,)*
        }
    )*};
}

choices! {
    Format: Markdown = "md" Plain = "text" Html Csv Json;
    Severity: Debug Info = "log" Warning = "warn" Error;
    LoadState: Dom = "domcontentloaded" Load = "complete";
    Button: Left Middle Right;
    Modifier: Alt = "Alt" Control = "Control" Meta = "Meta" Shift = "Shift";
    DropPosition: Before On After;
    ColorScheme: Light Dark;
}

/// Text that an agent may also send as a bare number or boolean, as in `"value": 42`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Scalar(pub String);

impl Deref for Scalar {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Scalar {
    /// A number keeps its spelling: `1.50` and a 20-digit id reach the page as they were sent.
    fn from_json(json: &RawValue) -> Result<Self, String> {
        match json.get().as_bytes().first() {
            Some(b'"') => serde_json::from_str(json.get()).map(Self).map_err(|e| e.to_string()),
            Some(b'{' | b'[' | b'n') => Err("expected a string, a number or a boolean".to_owned()),
            _ => Ok(Self(json.get().to_owned())),
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Box::<RawValue>::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// A list of texts, or one without the brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List(pub Vec<String>);

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let items: Vec<Scalar> = if json.get().starts_with('[') {
            serde_json::from_str(json.get()).map_err(de::Error::custom)?
        } else {
            vec![Scalar::from_json(&json).map_err(de::Error::custom)?]
        };
        Ok(Self(items.into_iter().map(|item| item.0).collect()))
    }
}

/// One field of a form and its new value.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub target: String,
    pub value: Scalar,
    pub pick: Option<Scalar>,
}

/// Fields in the order given, as `{"target": value}` or as a list of [`Field`].
#[derive(Clone, Debug)]
pub struct Fields(pub Vec<Field>);

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of targets and values, or a list of {target, value}")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((target, value)) = map.next_entry()? {
            self.0.push(Field { target, value, pick: None });
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(field) = list.next_element()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

/// A file to upload.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: String,
    pub base64: String,
    /// By default it follows from the name.
    pub mime: Option<String>,
}

/// One step of a batch.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub method: String,
    #[cfg_attr(feature = "schema", schemars(with = "Option<serde_json::Map<String, serde_json::Value>>"))]
    pub params: Option<Box<RawValue>>,
    pub expect: Option<Expect>,
}

/// What must hold after a step.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub text: Option<Scalar>,
    pub url: Option<String>,
    pub target: Option<String>,
}

#[cfg(feature = "schema")]
mod schemas {
    use std::borrow::Cow;

    use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

    use super::{Field, Fields, List, Scalar};

    impl JsonSchema for Scalar {
        fn schema_name() -> Cow<'static, str> {
            "Scalar".into()
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!({ "type": ["string", "number", "boolean"] })
        }
    }

    impl JsonSchema for List {
        fn schema_name() -> Cow<'static, str> {
            "List".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            let item = generator.subschema_for::<Scalar>();
            json_schema!({ "type": ["array", "string", "number", "boolean"], "items": item })
        }
    }

    impl JsonSchema for Fields {
        fn schema_name() -> Cow<'static, str> {
            "Fields".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> Schema {
            json_schema!({
                "type": ["object", "array"],
                "additionalProperties": generator.subschema_for::<Scalar>(),
                "items": generator.subschema_for::<Field>(),
            })
        }
    }
}
