//! The machinery that turns the rows of the command table into types.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Code, Error, Level, TABLE};

/// One row of the command table.
#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    /// What the method needs on its page. `None` when it touches no page by itself.
    pub level: Option<Level>,
    pub help: &'static str,
    /// The parameters that the CLI takes without a flag, in order.
    pub positional: &'static [&'static str],
    /// Parameters, as JSON, of a typical call.
    pub example: &'static str,
    #[cfg(feature = "schema")]
    pub schema: fn() -> schemars::Schema,
}

/// The row of a method.
pub fn spec(method: &str) -> Result<&'static Spec, Error> {
    TABLE.iter().find(|spec| spec.name == method).ok_or_else(|| unknown_method(method))
}

pub(crate) fn unknown_method(method: &str) -> Error {
    let names: Vec<_> = TABLE.iter().map(|spec| spec.name).collect();
    let method: String = method.chars().take(60).collect();
    Error::new(Code::UnknownMethod, format!("there is no method {method:?}"))
        .hint(format!("the methods are {}", names.join(", ")))
}

pub(crate) fn parse<P: DeserializeOwned>(method: &str, params: Option<&RawValue>) -> Result<P, Error> {
    let text = params.map_or("{}", RawValue::get);
    // Serde would also fill a struct from a list, by position.
    if !text.starts_with('{') {
        return Err(bad_params(method, ".", "params must be an object"));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
        .map_err(|error| bad_params(method, &error.path().to_string(), &error.inner().to_string()))
}

fn bad_params(method: &str, path: &str, cause: &str) -> Error {
    // The position counts from the start of `params`, which would only mislead.
    let cause = cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause);
    let place = if path == "." { String::new() } else { format!(" parameter {path}") };
    let message: String =
        format!("{method}{place}: {cause}").chars().map(|c| if c.is_control() { ' ' } else { c }).take(400).collect();
    let example = spec(method).map_or("{}", |spec| spec.example);
    Error::new(Code::BadRequest, message).hint(format!("for example {example}"))
}

#[cfg(feature = "schema")]
pub(crate) fn schema<P: schemars::JsonSchema>() -> schemars::Schema {
    schemars::generate::SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<P>()
}

/// Declares the commands. A row reads `"name" Type(level) [positional] example { parameters }`,
/// so a command without a level does not compile. `, tab` after the level adds the parameter
/// that picks a tab.
macro_rules! commands {
    (@level none) => { None };
    (@level $level:ident) => { Some($crate::Level::$level) };
    (@tab $params:ident) => {{ let _ = $params; None }};
    (@tab $params:ident $tab:ident) => { $params.$tab.as_deref() };
    ($(
        #[doc = $help:literal]
        $(#[derive($($trait:ident),*)])?
        $name:literal $type:ident($level:ident $(, $tab:ident)?) [$($positional:ident)*] $example:literal {
            $($(#[$meta:meta])* $field:ident: $field_type:ty,)*
        }
    )*) => {
        $(
            #[doc = $help]
            #[derive(Debug, serde::Deserialize $($(, $trait)*)?)]
            #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
            #[serde(deny_unknown_fields)]
            pub struct $type {
                $($(#[$meta])* pub $field: $field_type,)*
                $(
                    /// A tab's handle, such as t3, or "active".
                    pub $tab: Option<String>,
                )?
            }
        )*

        /// A method with its checked parameters.
        #[derive(Debug)]
        pub enum Command {
            $($type($type),)*
        }

        /// Every method.
        pub const TABLE: &[$crate::Spec] = &[$($crate::Spec {
            name: $name,
            level: commands!(@level $level),
            help: $help.trim_ascii(),
            positional: &[$(stringify!($positional)),*],
            example: $example,
            #[cfg(feature = "schema")]
            schema: $crate::table::schema::<$type>,
        },)*];

        impl Command {
            pub fn parse(
                method: &str,
                params: Option<&serde_json::value::RawValue>,
            ) -> Result<Self, $crate::Error> {
                match method {
                    $($name => $crate::table::parse(method, params).map(Self::$type),)*
                    _ => Err($crate::table::unknown_method(method)),
                }
            }

            pub fn name(&self) -> &'static str {
                match self { $(Self::$type(_) => $name,)* }
            }

            /// What the command needs on its page.
            pub fn level(&self) -> Option<$crate::Level> {
                match self { $(Self::$type(_) => commands!(@level $level),)* }
            }

            /// The tab that the agent named.
            pub fn tab(&self) -> Option<&str> {
                match self { $(Self::$type(params) => commands!(@tab params $($tab)?),)* }
            }
        }
    };
}
pub(crate) use commands;
