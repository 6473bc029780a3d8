//! Lengths of time.

use std::{borrow::Cow, fmt, str::FromStr};

use jiff::{SignedDuration, Span, SpanRelativeTo};
use minicbor::{Decode, Encode};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::text::{quoted, serialize_repeated};

const FORMS: &str = r#"a duration such as "90s", "1h 30m", "7d", "PT5M" or a number of seconds"#;

/// A length of time, in whole milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
#[cbor(transparent)]
pub struct Duration(u64);

impl Duration {
    pub const ZERO: Self = Self(0);
    /// A century, which keeps every sum of a time and a duration in range.
    pub const MAX: Self = Self::days(36_525);

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    pub const fn secs(count: u64) -> Self {
        Self(count * 1000)
    }

    pub const fn minutes(count: u64) -> Self {
        Self::secs(count * 60)
    }

    pub const fn hours(count: u64) -> Self {
        Self::minutes(count * 60)
    }

    pub const fn days(count: u64) -> Self {
        Self::hours(count * 24)
    }

    pub const fn millis(self) -> u64 {
        self.0
    }

    fn from_seconds(seconds: f64) -> Result<Self, String> {
        if !(0.0..=Self::MAX.0 as f64 / 1000.0).contains(&seconds) {
            return Err(format!("{seconds:?} seconds is out of range: a duration is from 0 to 100 years"));
        }
        // A fraction of a millisecond rounds up, so that nothing fires early.
        Ok(Self(((seconds * 1e6).round() as u64).div_ceil(1000)))
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        Self::from_millis(duration.0)
    }
}

impl From<std::time::Duration> for Duration {
    fn from(duration: std::time::Duration) -> Self {
        Self(duration.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Every long poll has one of this form, and the general parser is slow.
        if let Some(Ok(seconds)) = text.strip_suffix('s').map(str::parse::<u16>) {
            return Ok(Self::secs(seconds.into()));
        }
        if let Ok(seconds) = text.parse() {
            return Self::from_seconds(seconds);
        }
        let span: Span = text.parse().map_err(|_| format!("{} is not {FORMS}", quoted(text)))?;
        let exact = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| {
            format!("{} has no fixed length: write months and years in days, such as \"365d\"", quoted(text))
        })?;
        Self::from_seconds(exact.as_secs_f64())
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DAY: u64 = Duration::days(1).0;
        if self.0 > DAY && self.0.is_multiple_of(DAY) {
            return write!(f, "{}d", self.0 / DAY);
        }
        write!(f, "{:#}", SignedDuration::from_millis(self.0.try_into().unwrap_or(i64::MAX)))
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_repeated!(Duration, self, serializer)
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrSeconds)
    }
}

struct TextOrSeconds;

impl de::Visitor<'_> for TextOrSeconds {
    type Value = Duration;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(FORMS)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Duration, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Duration, E> {
        Duration::from_seconds(seconds).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, seconds: u64) -> Result<Duration, E> {
        self.visit_f64(seconds as f64)
    }

    fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Duration, E> {
        self.visit_f64(seconds as f64)
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": FORMS, "anyOf": [{"type": "string"}, {"type": "number", "minimum": 0}]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_form_is_read_and_printed_forms_read_back() {
        let forms = [("90s", 90_000), ("1h 30m", 5_400_000), ("PT5M", 300_000), ("1.1", 1100), ("30d", 2_592_000_000)];
        for (text, millis) in forms {
            let duration: Duration = text.parse().unwrap();
            assert_eq!(duration.millis(), millis);
            assert_eq!(duration.to_string().parse(), Ok(duration));
        }
        assert_eq!("1us".parse(), Ok(Duration(1)));
    }

    #[test]
    fn absurd_lengths_are_refused() {
        for text in ["-1", "-5s", "NaN", "inf", "1e30", "2 months", "soon", "", "999999d"] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
