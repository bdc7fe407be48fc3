#![allow(clippy::unwrap_used, clippy::panic)]

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::value::RawValue;
use tablatch_protocol::{
    Code, Command, Error, Request, TABLE,
    link::{Handshake, Side, ToExtension, ToRelay},
};

fn parse(method: &str, params: &str) -> Result<Command, Error> {
    Command::parse(method, Some(&RawValue::from_string(params.to_owned()).unwrap()))
}

#[test]
fn every_example_is_a_valid_call() {
    for spec in TABLE {
        let command = parse(spec.name, spec.example).unwrap();
        assert_eq!((command.name(), command.level()), (spec.name, spec.level));
    }
}

#[test]
fn an_error_names_the_method_or_parameter() {
    for (method, params, code, named) in [
        ("clik", "{}", Code::UnknownMethod, "clik"),
        ("click", "{}", Code::BadRequest, "target"),
        ("click", r#"{"target":"e1","buton":"left"}"#, Code::BadRequest, "buton"),
        ("click", r#"{"target":"e1","count":"two"}"#, Code::BadRequest, "count"),
        ("click", r#"["e1"]"#, Code::BadRequest, "object"),
        ("batch", r#"{"steps":[{"method":"tabs","expect":{"txt":1}}]}"#, Code::BadRequest, "txt"),
    ] {
        let error = parse(method, params).unwrap_err();
        assert_eq!(error.code, code);
        assert!(error.message.contains(named), "{error}");
    }
}

#[test]
fn fields_keep_their_order_and_numbers_their_spelling() {
    for fields in [
        r#"{"e9":1.50,"e1":true,"e5":"a\nb"}"#,
        r#"[{"target":"e9","value":1.50},{"target":"e1","value":true},{"target":"e5","value":"a\nb"}]"#,
    ] {
        let Command::Fill(fill) = parse("fill", &format!(r#"{{"fields":{fields}}}"#)).unwrap() else {
            panic!("not a fill");
        };
        let fields = fill.fields.unwrap().0;
        let pairs: Vec<_> = fields.iter().map(|field| (&*field.target, &*field.value)).collect();
        assert_eq!(pairs, [("e9", "1.50"), ("e1", "true"), ("e5", "a\nb")]);
    }
}

#[test]
fn a_proof_holds_for_one_side_secret_and_connection_only() {
    let shake = |secret, extension_nonce, relay_nonce| Handshake { secret, extension_nonce, relay_nonce };
    let proof = shake("s", "ab", "c").prove(Side::Relay);
    assert!(shake("s", "ab", "c").verify(Side::Relay, &proof));
    assert!(!shake("s", "ab", "c").verify(Side::Extension, &proof));
    assert!(!shake("t", "ab", "c").verify(Side::Relay, &proof));
    assert!(!shake("s", "a", "bc").verify(Side::Relay, &proof));
    assert!(!shake("s", "ab", "c").verify(Side::Relay, ""));
}

const FRAMES: &[&str] = &[
    r#"{"call":{"seq":1,"agent":"a","id":null,"method":"fill","params":{"fields":{"e1":2}},"deadline":9}}"#,
    r#"{"reply":{"seq":1,"status":200,"body":{"ok":true,"text":"é"}}}"#,
    r#"{"audit":{"lines":[{"n":1,"day":"2027-01-04","text":"{}"}]}}"#,
    r#"{"method":"select","params":{"target":"e1","value":["a",1]},"id":7}"#,
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_frame_is_refused_or_survives_a_round_trip(
        frame in prop::sample::select(FRAMES),
        at in any::<prop::sample::Index>(),
        cut in 0..4usize,
        patch in r#"[\[\]{}",:\\0-9a-z\-é]{0,3}"#,
    ) {
        let mut chars: Vec<char> = frame.chars().collect();
        let at = at.index(chars.len());
        chars.splice(at..(at + cut).min(chars.len()), patch.chars());
        let text = String::from_iter(chars);
        if let Ok(frame) = serde_json::from_str::<ToRelay>(&text) {
            prop_assert!(serde_json::from_str::<ToRelay>(&serde_json::to_string(&frame).unwrap()).is_ok());
        }
        let call = match (serde_json::from_str(&text), serde_json::from_str::<Request>(&text)) {
            (Ok(ToExtension::Call(call)), _) => (call.method, call.params),
            (_, Ok(request)) => (request.method, request.params),
            _ => return Ok(()),
        };
        match Command::parse(&call.0, call.1.as_deref()) {
            Ok(command) => prop_assert_eq!(command.name(), call.0),
            Err(error) => prop_assert!(matches!(error.code, Code::BadRequest | Code::UnknownMethod)),
        }
    }
}
