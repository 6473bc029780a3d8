//! Times as programming languages print them when not told a format.

use std::borrow::Cow;

/// More than any form has before the name of its zone.
const MOST_WORDS: usize = 8;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Rewrites the forms that are not ISO 8601 into it. Anything else is left for its parser to judge.
pub fn standardise(text: &str) -> Result<Cow<'_, str>, String> {
    let text = text.trim();
    if !text.contains(' ') {
        // Java names a fixed offset as a zone, `+08:00[GMT+08:00]`, which is none of the database's.
        let fixed = text.rsplit_once('[').filter(|(_, zone)| zone.contains(':') && zone.starts_with(['G', 'U']));
        return Ok(fixed.map_or(text, |(time, _)| time).into());
    }
    let words: Vec<_> = text.split_whitespace().take(MOST_WORDS).collect();
    let month_number = |name: &str| MONTHS.iter().position(|month| *month == name).map(|place| place + 1);
    let (year, month, day, time, zone) = match words[..] {
        // Go: `2027-03-01 09:00:00 +0100 CET m=+0.01`
        [date, time, zone, ref names @ ..] if date.contains('-') && names.len() <= 2 => {
            return Ok(format!("{date}T{time}{}", offset(zone)?).into());
        }
        // Java's `Date`: `Mon Mar 01 09:00:00 UTC 2027`
        [_, month, day, time, zone, year] if time.contains(':') => (year, month, day, time, zone),
        // JavaScript's `toUTCString`: `Mon, 01 Mar 2027 09:00:00 GMT`
        [weekday, day, month, year, time, zone] if weekday.ends_with(',') => (year, month, day, time, zone),
        // JavaScript's `toString`: `Mon Mar 01 2027 09:00:00 GMT+0100 (Central European Standard Time)`
        [_, month, day, year, time, zone, ..] => (year, month, day, time, zone),
        _ => return Ok(text.into()),
    };
    let Some(month) = month_number(month) else { return Ok(text.into()) };
    Ok(format!("{year}-{month:02}-{day:0>2}T{time}{}", offset(zone)?).into())
}

fn offset(zone: &str) -> Result<&str, String> {
    match zone.strip_prefix("GMT").or(zone.strip_prefix("UTC")).unwrap_or(zone) {
        "" | "Z" => Ok("Z"),
        offset if offset.starts_with(['+', '-']) => Ok(offset),
        // CST alone is China, Cuba and Chicago.
        _ => Err("what follows the time of day is no offset, and zones share abbreviations such as CST".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use crate::{Time, Timestamp};

    #[test]
    fn times_as_java_python_javascript_and_go_print_them_are_accepted() {
        let (moment, zone): (Timestamp, _) = ("2027-03-01T01:00:00Z".parse().unwrap(), "Asia/Shanghai".parse().ok());
        for text in [
            // Java: Instant, OffsetDateTime, ZonedDateTime, LocalDateTime, sql.Timestamp, SimpleDateFormat, Date
            "2027-03-01T00:59:59.999999999Z",
            "2027-03-01T09:00+08:00",
            "2027-03-01T09:00+08:00[Asia/Shanghai]",
            "2027-03-01T01:00Z[UTC]",
            "2027-03-01T09:00+08:00[GMT+08:00]",
            "2027-03-01T09:00",
            "2027-03-01 09:00:00.0",
            "2027-03-01T09:00:00.000+0800",
            "Mon Mar 01 01:00:00 UTC 2027",
            "Mon Mar 01 09:00:00 GMT+08:00 2027",
            // Python: str and isoformat
            "2027-03-01 09:00:00",
            "2027-03-01 00:59:59.999999+00:00",
            "2027-03-01T09:00:00+08:00",
            // JavaScript: toISOString, toString and toUTCString
            "2027-03-01T01:00:00.000Z",
            "Mon Mar 01 2027 09:00:00 GMT+0800 (China Standard Time)",
            "Mon Mar 01 2027 09:00:00 GMT+0800 (中国标准时间)",
            "Mon, 01 Mar 2027 01:00:00 GMT",
            // Go: String, with and without the monotonic reading
            "2027-03-01 01:00:00 +0000 UTC",
            "2027-02-28 21:59:59.9999999 -0300 -03 m=+0.000014",
        ] {
            assert_eq!(text.parse::<Time>().and_then(|time| time.resolve(zone.as_ref())), Ok(moment), "{text}");
        }
    }

    #[test]
    fn a_time_that_could_mean_several_moments_is_refused() {
        for text in ["Mon Mar 01 09:00:00 CST 2027", "2027-03-01 09:00 PM", "3/1/2027, 9:00:00 AM", "1803862800"] {
            assert!(text.parse::<Time>().unwrap_err().contains("2027-03-01T09:00:00Z"), "{text}");
        }
    }
}
