//! Each method as a subcommand.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Command, builder::PossibleValuesParser, value_parser};
use serde_json::{Value, value::to_raw_value};
use tablatch_protocol::{Code, Envelope, Error, Request, Spec, values::Scalar};

use super::{
    Connection, agent, input, output,
    params::{self, Kind, Param},
};
use crate::home::Home;

/// The options that every method takes.
pub fn shared_args() -> [Arg; 6] {
    let option = |name: &'static str, value| Arg::new(name).long(name).value_name(value);
    [
        Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the whole reply as JSON."),
        option("out", "FILE")
            .short('o')
            .value_parser(value_parser!(PathBuf))
            .help("Write the image, PDF or text to a file; - for standard output."),
        option("timeout", "TIME")
            .alias("timeout-ms")
            .value_parser(milliseconds)
            .help("How long to wait: milliseconds, or such as 5s or 2m (default 30s)."),
        option("agent", "NAME").help("This agent's name, in place of TABLATCH_AGENT or the calling program's."),
        option("browser", "NAME").help("Which browser, when several are connected. It is remembered."),
        option("call-id", "ID").help("A name for this call, which `cancel` takes."),
    ]
    .map(|arg| arg.global(true).help_heading("Options of every method"))
}

fn milliseconds(text: &str) -> Result<u64, humantime::DurationError> {
    let time = text.trim().parse().map(Duration::from_millis).or_else(|_| humantime::parse_duration(text))?;
    Ok(time.as_millis().try_into().unwrap_or(u64::MAX))
}

/// When `completing`, choices are listed for the shell. Otherwise the protocol checks them, since it knows their aliases.
pub fn command(spec: &Spec, completing: bool) -> Command {
    let params = params::of(spec);
    let needs = spec.level.map(|level| format!("Needs the level {level}.\n\n")).unwrap_or_default();
    let mut command = Command::new(spec.name)
        .about(spec.help)
        .after_help(format!("{needs}Example:\n  {}", example(spec, &params)))
        .allow_negative_numbers(true);
    if spec.name.contains('_') {
        command = command.alias(spec.name.replace('_', "-"));
    }
    for param in &params {
        let describe = |arg: Arg| {
            let arg = arg.value_name(param.name.to_uppercase());
            match (param.kind, &param.choices[..]) {
                (Kind::Files, _) => arg.help(format!("Paths. {}", param.help)),
                (Kind::Json, _) => arg.help(format!("{} JSON, a file of it, or - for standard input.", param.help)),
                (_, []) => arg.help(&param.help),
                (_, choices) if completing => arg.value_parser(PossibleValuesParser::new(choices)),
                (_, choices) => arg.help(format!("{} [{}]", param.help, choices.join(", "))),
            }
        };
        let several = matches!(param.kind, Kind::Texts | Kind::Files);
        let positional = spec.positional.contains(&param.name.as_str());
        if positional {
            let arg = describe(Arg::new(format!("<{}>", param.name)));
            command = command.arg(if several { arg.num_args(1..) } else { arg });
        }
        let mut flag = describe(Arg::new(&param.name)).long(param.name.replace('_', "-")).hide(positional);
        if param.name.contains('_') {
            flag = flag.alias(&param.name);
        }
        command = command.arg(match param.kind {
            Kind::Switch => flag.action(ArgAction::SetTrue).value_name(None),
            Kind::Boolean => flag.num_args(0..=1).default_missing_value("true").value_name("BOOL"),
            _ if several => flag.action(ArgAction::Append),
            _ => flag.allow_hyphen_values(true),
        });
    }
    command
}

/// The table's example call, as a shell command.
pub fn example(spec: &Spec, params: &[Param]) -> String {
    let values: Value = serde_json::from_str(spec.example).unwrap_or_default();
    let mut words = vec!["tablatch".to_owned(), spec.name.to_owned()];
    for (param, value) in params.iter().filter_map(|param| Some((param, values.get(&param.name)?))) {
        let positional = spec.positional.contains(&param.name.as_str());
        if !positional {
            words.push(format!("--{}", param.name.replace('_', "-")));
        }
        let value = match param.kind {
            Kind::Switch | Kind::Boolean if !positional => continue,
            Kind::Files => &value[0]["name"],
            Kind::Texts if value.is_array() => &value[0],
            _ => value,
        };
        let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        words.push(if word.contains([' ', '"']) { format!("'{word}'") } else { word });
    }
    words.join(" ")
}

pub fn run(spec: &Spec, args: &ArgMatches) -> ExitCode {
    let call = || -> Result<Envelope> {
        let request = request(spec, args)?;
        let mut connection = Connection::open(&Home::from_env()?)?;
        let envelope = connection.call(&request, &mut |message| output::warn(message));
        if spec.name == "text" && args.contains_id("out") {
            return whole_text(&mut connection, request, envelope);
        }
        Ok(envelope)
    };
    let envelope = call().unwrap_or_else(|error| output::as_error(error).into());
    output::report(spec.name, envelope, args.get_flag("json"), args.get_one("out"))
}

/// A reply is cut to fit an agent's context, but a file must hold all of the text.
fn whole_text(connection: &mut Connection, mut request: Request, mut envelope: Envelope) -> Result<Envelope> {
    let mut params: Value = serde_json::to_value(&request.params)?;
    let mut content = String::new();
    while let Some(data) = envelope.data.as_mut().filter(|_| envelope.ok) {
        content += data.get("content").and_then(Value::as_str).unwrap_or_default();
        let Some(after) = data.remove("after") else {
            data.insert("content".to_owned(), content.into());
            break;
        };
        params["after"] = after;
        request.params = Some(to_raw_value(&params)?);
        envelope = connection.call(&request, &mut |_| {});
    }
    Ok(envelope)
}

fn request(spec: &Spec, args: &ArgMatches) -> Result<Request> {
    let params = params::of(spec);
    let words = |id: &str| args.get_many::<String>(id).into_iter().flatten().cloned().collect::<Vec<_>>();
    // Bare words fill the positional parameters that no flag has filled.
    let mut bare: VecDeque<_> = spec.positional.iter().flat_map(|name| words(&format!("<{name}>"))).collect();
    let open = |param: &&Param| spec.positional.contains(&param.name.as_str()) && !args.contains_id(&param.name);
    let usage = |message: String| {
        Error::new(Code::BadRequest, message).hint(format!("for example: {}", example(spec, &params)))
    };
    let mut values = BTreeMap::new();
    for (index, param) in params.iter().enumerate() {
        let mut given = match param.kind {
            Kind::Switch => Vec::from_iter(args.get_flag(&param.name).then(|| "true".to_owned())),
            _ => words(&param.name),
        };
        let needed_later = params[index + 1..].iter().filter(open).filter(|later| later.required).count();
        if open(&param) && (param.required || bare.len() > needed_later) {
            let count = if matches!(param.kind, Kind::Texts | Kind::Files) { bare.len() } else { bare.len().min(1) };
            given.extend(bare.drain(..count));
        }
        match input::value(spec, param, given).map_err(|error| usage(format!("{}: {error:#}", param.name)))? {
            Some(value) => drop(values.insert(&param.name, value)),
            None if param.required => {
                bail!(usage(format!("{} needs its {}", spec.name, param.name)))
            }
            None => {}
        }
    }
    if let Some(word) = bare.front() {
        bail!(usage(format!("{word:?} is one argument too many")));
    }
    let params = to_raw_value(&values)?;
    tablatch_protocol::Command::parse(spec.name, Some(&params)).map_err(|error| usage(error.message))?;
    Ok(Request {
        method: spec.name.to_owned(),
        params: Some(params),
        agent: Some(args.get_one("agent").cloned().unwrap_or_else(agent::name)),
        browser: args.get_one("browser").cloned(),
        timeout_ms: args.get_one("timeout").copied(),
        id: args.get_one("call-id").cloned().map(Scalar),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tablatch_protocol::{TABLE, spec};

    use super::*;

    /// The parameters that a command line stands for. Single quotes hold a word together.
    fn parse(line: &str) -> Value {
        let words = line
            .split('\'')
            .enumerate()
            .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        let matches = crate::everything(false).try_get_matches_from(words).unwrap();
        let (name, args) = matches.subcommand().unwrap();
        json!(request(spec(name).unwrap(), args).unwrap().params)
    }

    #[test]
    fn each_example_means_the_call_in_the_table() {
        // The example of an upload names a file that is not there.
        for spec in TABLE.iter().filter(|spec| spec.name != "upload") {
            let mut meant: Value = serde_json::from_str(spec.example).unwrap();
            match spec.name {
                "select" => meant["value"] = json!([meant["value"]]),
                "scroll" => meant["by"] = "600".into(),
                _ => {}
            }
            assert_eq!(parse(&example(spec, &params::of(spec))), meant);
        }
    }

    #[test]
    fn bare_words_go_where_they_are_needed() {
        assert_eq!(parse("tablatch type milk --enter"), json!({ "text": "milk", "enter": true }));
        assert_eq!(parse("tablatch --json fill --target e3 -5"), json!({ "target": "e3", "value": "-5" }));
        assert_eq!(
            parse("tablatch click e1 --checked no --modifiers Control+shift"),
            json!({ "target": "e1", "checked": false, "modifiers": ["control", "shift"] })
        );
    }
}
