//! Reads bodies and query strings into typed values, or says what is wrong with them.

use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use serde_path_to_error::Path;

use crate::{
    Call, Code, Problem, shorten,
    strict::{Strict, TOO_MANY},
};

/// Parameters that every route accepts: two cache busters, and the token.
const SHARED_PARAMETERS: [&str; 3] = ["t", "_", "token"];

/// What a derived reader says for [`Nothing`](crate::Nothing). The field may well belong in the call's other part.
const NO_FIELDS: &str = "there are no fields";

/// Reads a whole call: its decoded path parameters in path order, its query string and its body.
pub fn call<C: Call>(params: &[&str], query_string: &str, bytes: &[u8]) -> Result<C, Problem> {
    C::assemble(params, query(query_string)?, body(bytes)?)
}

/// Reads a JSON body. An empty one is `{}`.
pub fn body<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let text = std::str::from_utf8(bytes)
        .map_err(|error| Problem::new(Code::Malformed, format!("the body is not UTF-8: {error}")))?;
    // Windows editors save JSON with a byte order mark, which RFC 8259 lets a reader ignore.
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let text = if text.trim_ascii().is_empty() { "{}" } else { text };
    let mut reader = serde_json::Deserializer::from_str(text);
    match T::deserialize(Strict(&mut reader)) {
        Ok(value) => reader.end().map(|()| value).map_err(|error| json_problem(&error, None)),
        // Tracking the path slows reading, so only a bad body is read again with it.
        Err(error) => {
            let mut reader = serde_json::Deserializer::from_str(text);
            let traced = serde_path_to_error::deserialize::<_, T>(Strict(&mut reader)).err();
            Err(json_problem(&error, traced.as_ref().map(|traced| traced.path())))
        }
    }
}

/// Reads a query string, without its `?`.
pub fn query<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    // The reader would put U+FFFD for bytes that are not UTF-8, and so make different keys the same.
    let is_mangled = |pair: &&str| pair.contains('%') && percent_decode_str(pair).decode_utf8().is_err();
    if let Some(pair) = text.split('&').find(is_mangled) {
        let name = pair.split_once('=').map_or(pair, |(name, _)| name);
        return Err(Problem::invalid(&shorten(name, 200), "it is not percent-encoded UTF-8"));
    }
    if let Ok(value) = serde_urlencoded::from_str(text) {
        return Ok(value);
    }
    let own = form_urlencoded::parse(text.as_bytes()).filter(|(name, _)| !SHARED_PARAMETERS.contains(&&**name));
    let own = form_urlencoded::Serializer::new(String::new()).extend_pairs(own).finish();
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(form_urlencoded::parse(own.as_bytes())))
        .map_err(|error| {
            let message = error.inner().to_string().replace(NO_FIELDS, "this call takes no query parameters");
            value_problem(&message, Some(error.path()))
        })
}

/// The `token` parameter of a query string.
pub fn token(query: &str) -> Option<String> {
    form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "token").map(|(_, token)| token.into_owned())
}

fn json_problem(error: &serde_json::Error, path: Option<&Path>) -> Problem {
    let message = shorten(&error.to_string(), 2000).replace(NO_FIELDS, "this call takes no body");
    // The reader counts a number that no float can hold as bad syntax, though it is well-formed JSON.
    if error.classify() == Category::Data || message.starts_with("number out of range") {
        let position = format!(" at line {} column {}", error.line(), error.column());
        return value_problem(message.strip_suffix(&position).unwrap_or(&message), path);
    }
    Problem::new(Code::Malformed, format!("the body is not valid JSON: {message}"))
}

fn value_problem(message: &str, path: Option<&Path>) -> Problem {
    let code = match message {
        _ if message.starts_with("unknown field") => Code::UnknownField,
        _ if message.starts_with(TOO_MANY) => Code::TooLarge,
        _ => Code::Invalid,
    };
    let problem = Problem::new(code, shorten(&in_json_terms(message), 600));
    let problem = match message.strip_prefix("missing field `") {
        Some(name) => problem.at(name.trim_end_matches('`')),
        None => problem,
    };
    match path {
        Some(path) if path.iter().len() > 0 => problem.at(&shorten(&path.to_string(), 200)),
        _ => problem,
    }
}

/// Derived readers describe what they expected by its Rust type, which means nothing to callers.
fn in_json_terms(message: &str) -> String {
    let message = message.replace("invalid type: sequence", "invalid type: array");
    let message = message.replace("invalid type: map", "invalid type: object");
    let Some((given, expected)) = message.rsplit_once(", expected ") else { return message };
    let expected = match expected {
        "u16" => "a whole number from 0 to 65535",
        "u32" => "a whole number from 0 to 4294967295",
        "u64" => "a whole number from 0 to 18446744073709551615",
        "i32" => "a whole number from -2147483648 to 2147483647",
        "a sequence" => "an array",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        _ => expected,
    };
    format!("{given}, expected {expected}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Batch, Nothing, Watch,
        queues::{JobFilter, NewJob, QueueChanges},
    };

    fn refusal<T: DeserializeOwned + std::fmt::Debug>(text: &str) -> (Code, String, String) {
        let problem = body::<T>(text.as_bytes()).unwrap_err();
        (problem.code, problem.field.unwrap_or_default(), problem.detail)
    }

    #[test]
    fn payloads_keep_their_bytes() {
        let jobs: Batch<NewJob> = body(br#"[{"payload": {"b": 1.50,  "a":1e999}}]"#).unwrap();
        assert_eq!(jobs.items[0].payload.as_str(), r#"{"b": 1.50,  "a":1e999}"#);
    }

    #[test]
    fn a_fault_in_a_batch_is_named_by_its_place() {
        let (code, field, detail) = refusal::<Batch<NewJob>>(r#"[{}, {"priority": "high"}]"#);
        assert_eq!((code, field.as_str()), (Code::Invalid, "[1].priority"));
        assert!(detail.contains("high") && detail.contains("a whole number"), "{detail}");
        assert_eq!(refusal::<Batch<NewJob>>(r#"{"paylod": 1}"#).0, Code::UnknownField);
        assert_eq!(refusal::<Batch<NewJob>>(r#"{"priority": 1e999}"#).1, "priority");
        assert_eq!(refusal::<Batch<NewJob>>(r#"{"on_conflict": 3}"#).0, Code::Invalid);
    }

    #[test]
    fn a_whole_number_may_be_written_as_a_fraction() {
        assert_eq!(body::<NewJob>(br#"{"priority": -3.0}"#).unwrap().priority, Some(-3));
        for text in [r#"{"priority": 3.5}"#, r#"{"priority": 3e9}"#, r#"{"max_attempts": -1.0}"#] {
            assert_eq!(refusal::<NewJob>(text).0, Code::Invalid);
        }
    }

    #[test]
    fn an_array_is_never_taken_for_an_object() {
        assert_eq!(refusal::<Batch<NewJob>>("[[1]]").1, "[0]");
        assert_eq!(refusal::<QueueChanges>(r#"{"backoff": ["1s", "2s"]}"#).1, "backoff");
        assert_eq!(refusal::<QueueChanges>("[]").2, "invalid type: array, expected an object");
    }

    #[test]
    fn lists_are_bounded_and_syntax_is_checked_to_the_end() {
        let list = |length: usize| format!("[{}]", vec!["{}"; length].join(","));
        assert!(body::<Batch<NewJob>>(list(1000).as_bytes()).is_ok());
        assert_eq!(refusal::<Batch<NewJob>>(&list(1001)).0, Code::TooLarge);
        assert_eq!(refusal::<Batch<NewJob>>("{} {}").0, Code::Malformed);
    }

    #[test]
    fn a_query_in_another_encoding_is_refused_by_name() {
        let problem = query::<JobFilter>("group=%E5%BC%A0&key=%B9%D8").unwrap_err();
        assert_eq!((problem.code, problem.field.as_deref()), (Code::Invalid, Some("key")));
    }

    #[test]
    fn a_field_in_the_wrong_part_is_told_which_part_that_is() {
        assert!(query::<Nothing>("revision=2").unwrap_err().detail.ends_with("takes no query parameters"));
        assert!(refusal::<Nothing>(r#"{"revision": 2}"#).2.ends_with("takes no body"));
    }

    #[test]
    fn only_cache_busters_and_the_token_pass_unasked() {
        assert_eq!(query::<Watch>("t=1&wait=2s&_=3&token=x").unwrap().wait.unwrap().millis(), 2000);
        assert_eq!(query::<Watch>("wiat=2s").unwrap_err().field.as_deref(), Some("wiat"));
    }
}
