//! Points in time, as callers write them and as we answer them.

use std::{fmt, ops::Add, str::FromStr};

use jiff::{
    civil,
    fmt::temporal::{DateTimePrinter, Pieces},
    tz::{self, AmbiguousOffset},
};
use minicbor::{Decode, Encode};

use super::{
    printed,
    text::{quoted, serialize_repeated, stored_as_text, text_value},
};
use crate::Duration;

/// A moment on the wall clock, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
#[cbor(transparent)]
pub struct Timestamp(pub i64);
text_value!(Timestamp, "an RFC 3339 time in UTC, with milliseconds", { "format": "date-time" }, |time, serializer| {
    serialize_repeated!(Timestamp, time, serializer)
});

impl Timestamp {
    /// How long after `earlier` this is, or zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0) as u64)
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add_unsigned(duration.millis()))
    }
}

impl From<jiff::Timestamp> for Timestamp {
    /// Rounds up, so that nothing fires early.
    fn from(time: jiff::Timestamp) -> Self {
        let millis = time.as_millisecond() + i64::from(time.subsec_nanosecond() % 1_000_000 > 0);
        Self(millis.min(jiff::Timestamp::MAX.as_millisecond()))
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(time: Timestamp) -> Self {
        Self::from_millisecond(time.0).unwrap_or(if time.0 < 0 { Self::MIN } else { Self::MAX })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        PRINTER.print_timestamp(&(*self).into(), jiff::fmt::StdFmtWrite(f)).map_err(|_| fmt::Error)
    }
}

impl FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The year 1 east of Greenwich is printed as the year 0, which callers may not write but must be able to read.
        text.parse::<jiff::Timestamp>().map(Self::from).or_else(|_| text.parse::<Time>()?.resolve(None))
    }
}

/// A time as a caller wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Exact(Timestamp),
    /// Has no offset, so it needs a [`TimeZone`].
    Local(civil::DateTime),
}
text_value!(Time, "an RFC 3339 time such as `2027-03-01T09:00:00Z`, or `2027-03-01 09:00` beside a `time_zone`", {});

impl Time {
    /// The moment meant. A local time that a clock change repeats means its first occurrence.
    pub fn resolve(self, zone: Option<&TimeZone>) -> Result<Timestamp, String> {
        let local = match self {
            Self::Exact(time) => return Ok(time),
            Self::Local(local) => local,
        };
        let Some(zone) = zone else {
            return Err(format!(
                "{local} has no offset: add `Z` or one such as `+01:00`, or give a `time_zone` such as \"Europe/Berlin\""
            ));
        };
        let moment = zone.0.to_ambiguous_timestamp(local);
        if let AmbiguousOffset::Gap { .. } = moment.offset() {
            return Err(format!(
                "{local} does not exist in {zone}, where the clocks skip it: choose a time before or after the change"
            ));
        }
        moment.earlier().map(Timestamp::from).map_err(|_| too_late(local))
    }
}

fn too_late(time: impl fmt::Display) -> String {
    format!("{time} is too late: the latest allowed time is {}", Timestamp(jiff::Timestamp::MAX.as_millisecond()))
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self::Exact(time)
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: &dyn fmt::Display| {
            format!("{} is not a time ({why}): write it as 2027-03-01T09:00:00Z or with an offset", quoted(text))
        };
        let standard = printed::standardise(text).map_err(|why| refuse(&why))?;
        let pieces = Pieces::parse(&*standard).map_err(|error| refuse(&error))?;
        let only_a_day = || format!("{} has no time of day: add one, as in {}T00:00", quoted(text), pieces.date());
        let local = pieces.date().to_datetime(pieces.time().ok_or_else(only_a_day)?);
        if local.year() < 1 {
            return Err(refuse(&"years start at 0001"));
        }
        if let Some(offset) = pieces.to_numeric_offset() {
            return Ok(Self::Exact(offset.to_timestamp(local).map_err(|_| too_late(quoted(text)))?.into()));
        }
        match pieces.to_time_zone().map_err(|error| refuse(&error))? {
            Some(zone) => Self::Local(local).resolve(Some(&TimeZone(zone))).map(Self::Exact),
            None => Ok(Self::Local(local)),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(time) => time.fmt(f),
            Self::Local(local) => local.fmt(f),
        }
    }
}

/// A zone of the IANA database, which is built into the binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeZone(pub tz::TimeZone);
text_value!(TimeZone, "an IANA time zone such as `Europe/Berlin` or `UTC`", {});
stored_as_text!(TimeZone);

impl FromStr for TimeZone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let zone = tz::TimeZone::get(text).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or_else(|| {
            format!("{} is not a time zone: write an IANA name such as \"Asia/Shanghai\" or \"UTC\"", quoted(text))
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or("UTC"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(text: &str, zone: Option<&str>) -> Result<String, String> {
        let zone = zone.map(|zone| zone.parse().unwrap());
        text.parse::<Time>()?.resolve(zone.as_ref()).map(|time| time.to_string())
    }

    #[test]
    fn seconds_are_optional_and_answers_are_utc_with_milliseconds() {
        assert_eq!(resolve("2027-03-01T09:00+08:00", None).unwrap(), "2027-03-01T01:00:00.000Z");
        assert_eq!(resolve("2027-03-01 09:00", Some("Asia/Shanghai")).unwrap(), "2027-03-01T01:00:00.000Z");
        assert_eq!(resolve("2027-03-01T01:00:00.0001Z", None).unwrap(), "2027-03-01T01:00:00.001Z");
    }

    #[test]
    fn a_time_past_the_latest_is_told_the_latest() {
        let latest = "9999-12-30T22:00:00.999Z";
        assert_eq!(resolve(latest, None).unwrap(), latest);
        for time in ["9999-12-31T23:59:59Z", "9999-12-31 23:59"] {
            let error = resolve(time, Some("UTC")).unwrap_err();
            assert!(error.ends_with(&format!("the latest allowed time is {latest}")), "{error}");
        }
    }

    #[test]
    fn a_time_that_names_no_single_moment_says_why() {
        assert!(resolve("2027-03-01 09:00", None).unwrap_err().contains("time_zone"));
        assert!(resolve("2027-03-14 02:30", Some("America/New_York")).unwrap_err().contains("does not exist"));
        assert!(resolve("2027-02-30T09:00Z", None).unwrap_err().contains("day"));
        assert!(resolve("2027-03-01", Some("UTC")).unwrap_err().contains("time of day"));
    }
}
