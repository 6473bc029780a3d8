//! Cron lines, as Unix and Spring write them.

use std::{
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
    sync::Arc,
};

use croner::parser::{CronParser, FixedTimeRule};
use jiff::ZonedDateTime;

use super::next_run::next_run;
use crate::{
    TimeZone, Timestamp,
    values::text::{quoted, stored_as_text, text_value},
};

const MAX_BYTES: usize = 500;
const FORMS: &str = "write 5 fields (minute hour day month weekday) such as \"30 9 * * MON-FRI\", or 6 with seconds \
                     first, then an optional year";
/// Each field of the longest form, with what it takes.
const FIELDS: [(&str, &str); 7] = [
    ("second", "0-59"),
    ("minute", "0-59"),
    ("hour", "0-23"),
    ("day", "1-31, L for the last, or 15W for the nearest working day"),
    ("month", "1-12 or JAN-DEC"),
    ("weekday", "MON-SUN or 0-7, FRI#2 for the second Friday, or FRIL for the last"),
    ("year", "four digits, up to 5000"),
];
const WEEKDAY: usize = 5;

/// A cron line. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Cron(Arc<Line>);
text_value!(Cron, "a cron line of 5 fields as in Unix, or of 6 with seconds first and then an optional year", {});
stored_as_text!(Cron);

#[derive(Debug)]
struct Line {
    text: String,
    pattern: croner::Cron,
}

impl Cron {
    /// The first run after `time`, unless there is none.
    pub fn after(&self, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        next_run(&self.0.pattern, whole_second(time, zone).timestamp(), &zone.0).map(Timestamp::from)
    }

    /// The last run up to and including `time`.
    pub fn latest(&self, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let run = self.0.pattern.find_previous_occurrence(&whole_second(time, zone), true);
        run.ok().map(|run| run.timestamp().into())
    }

    /// Like [`Self::after`], for a line that is of no use without a run.
    pub fn first_after(&self, time: Timestamp, zone: &TimeZone) -> Result<Timestamp, String> {
        self.after(time, zone).ok_or_else(|| {
            let line = quoted(&self.0.text);
            format!(
                "{line} never runs in {zone}: choose a day that its month has, a time that the clocks do not skip, \
                 and a year that is still to come"
            )
        })
    }
}

fn whole_second(time: Timestamp, zone: &TimeZone) -> ZonedDateTime {
    ZonedDateTime::new(Timestamp(time.0 - time.0.rem_euclid(1000)).into(), zone.0.clone())
}

impl FromStr for Cron {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: String| format!("{} is not a cron line: {why}", quoted(text));
        if text.len() > MAX_BYTES {
            return Err(refuse(format!("it has {} bytes; at most {MAX_BYTES} are allowed", text.len())));
        }
        let fields: Vec<_> = text.split_whitespace().collect();
        let pattern = parse(&fields).ok_or_else(|| refuse(diagnose(&fields)))?;
        let weekday = fields.get(if fields.len() == 5 { WEEKDAY - 1 } else { WEEKDAY });
        if fields.contains(&"?") && weekday.is_some_and(|weekday| has_numbered_day(weekday)) {
            return Err(format!(
                "{} has a numbered weekday beside `?`, and Quartz counts from Sunday as 1 where Unix and Spring count \
                 from Monday: write names such as MON, MON-FRI or FRI#2",
                quoted(text)
            ));
        }
        Ok(Self(Arc::new(Line { text: fields.join(" "), pattern })))
    }
}

fn parse(fields: &[&str]) -> Option<croner::Cron> {
    // Sloppy ranges are those such as `0/15`, which Spring and Quartz allow.
    let parser = CronParser::builder().sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.dom_and_dow(fields.len() > 5).build().parse(&fields.join(" ")).ok()
}

/// Says what is wrong with a line, by trying each field on its own.
fn diagnose(fields: &[&str]) -> String {
    if !(5..=FIELDS.len()).contains(&fields.len()) {
        return format!("it has {} {}; {FORMS}", fields.len(), if fields.len() == 1 { "field" } else { "fields" });
    }
    let places = usize::from(fields.len() == 5)..;
    let fault = places.zip(fields).find(|(place, field)| {
        let mut alone = ["*"; FIELDS.len()];
        alone[*place] = field;
        parse(&alone).is_none()
    });
    fault.map_or(FORMS.to_owned(), |(place, field)| {
        let (name, values) = FIELDS[place];
        format!(
            "its {name} is {}; write {values}, or *, a list (a,b), a rising range (a-b) or a step (*/n)",
            quoted(field)
        )
    })
}

/// Digits after `#` or `/` count weeks or steps, and mean the same everywhere.
fn has_numbered_day(weekday: &str) -> bool {
    let mut days = weekday.split(',').filter_map(|entry| entry.split(['#', '/']).next());
    days.any(|days| days.contains(|character: char| character.is_ascii_digit()))
}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl Eq for Cron {}

impl Hash for Cron {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.text.hash(hasher);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first three runs of 2027, which begins on a Friday.
    fn runs(line: &str) -> String {
        let (cron, zone): (Cron, TimeZone) = (line.parse().unwrap(), "UTC".parse().unwrap());
        let start = "2027-01-01T00:00:00.5Z".parse().unwrap();
        let runs = std::iter::successors(cron.after(start, &zone), |run| cron.after(*run, &zone));
        runs.take(3).map(|run| run.to_string()[5..19].to_owned()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn five_fields_take_either_day_and_six_need_both() {
        assert_eq!(runs("0 9 13 * FRI"), "01-01T09:00:00 01-08T09:00:00 01-13T09:00:00");
        assert!(runs("0 0 9 13 * FRI").starts_with("08-13T09:00:00"));
    }

    #[test]
    fn lines_from_unix_spring_and_quartz_keep_their_meaning() {
        let sundays = "01-03T00:00:00 01-10T00:00:00 01-17T00:00:00";
        for line in ["0 0 * * 0", "0 0 * * 7", "0 0 0 * * 7", "0 0 0 ? * sun", "@weekly", " 0\t0  * * SUN\n"] {
            assert_eq!(runs(line), sundays, "{line}");
        }
        assert_eq!(runs("0 0/20 * * * ?"), "01-01T00:20:00 01-01T00:40:00 01-01T01:00:00");
        assert_eq!(runs("*/10 * * * * *"), "01-01T00:00:10 01-01T00:00:20 01-01T00:00:30");
        assert_eq!(runs("0 15 10 L * ?"), "01-31T10:15:00 02-28T10:15:00 03-31T10:15:00");
        assert_eq!(runs("0 0 0 ? * FRI#2"), "01-08T00:00:00 02-12T00:00:00 03-12T00:00:00");
        assert_eq!(runs("0 0 12 1 6 ? 2027"), "06-01T12:00:00");
    }

    #[test]
    fn rare_days_are_found_and_a_line_that_matches_only_skipped_times_never_runs() {
        let zone: TimeZone = "America/New_York".parse().unwrap();
        let next = |line: &str, from: &str| line.parse::<Cron>().unwrap().after(from.parse().unwrap(), &zone);
        assert_eq!(next("0 0 0 29 2 MON", "2072-03-01T00:00Z"), "2112-02-29T05:00Z".parse().ok());
        assert_eq!(next("0 0 0 1 1 * 2400", "2027-01-01T00:00Z"), "2400-01-01T05:00Z".parse().ok());
        assert_eq!(next("* * 2,3 8-14 3 SUN", "2027-01-01T00:00Z"), "2027-03-14T07:00Z".parse().ok());
        for line in ["* * 2 8-14 3 SUN", "0 0 0 1 * FRI#2", "0 0 30 2 *"] {
            assert_eq!(next(line, "2027-01-01T00:00Z"), None, "{line}");
        }
    }

    #[test]
    fn around_clock_changes_the_search_agrees_with_the_library() {
        for zone in ["America/New_York", "Australia/Lord_Howe", "America/Santiago"] {
            let zone: TimeZone = zone.parse().unwrap();
            let start: Timestamp = "2027-01-01T00:00Z".parse().unwrap();
            for change in zone.0.following(start.into()).take(2).map(|change| Timestamp::from(change.timestamp())) {
                for line in ["*/20 * * * *", "10 * * * *", "15,45 0-2,23 * * *", "*/30 1,2 * * SUN", "0 0 L * *"] {
                    let cron: Cron = line.parse().unwrap();
                    for time in (-18..18).map(|step| Timestamp(change.0 + step * 300_000)) {
                        let run = cron.0.pattern.find_next_occurrence(&whole_second(time, &zone), false).unwrap();
                        assert_eq!(cron.after(time, &zone), Some(run.timestamp().into()), "{line} {zone} {time}");
                    }
                }
            }
        }
    }

    #[test]
    fn a_bad_line_is_told_which_field_is_wrong_and_how_to_write_it() {
        for (line, advice) in [
            ("", "it has 0 fields; write 5 fields"),
            ("@reboot", "it has 1 field; write 5 fields"),
            ("0 9 * *", "it has 4 fields"),
            ("0 0 9 * * * * *", "it has 8 fields"),
            ("60 9 * * *", r#"its minute is "60"; write 0-59"#),
            ("0 0 24 * * *", r#"its hour is "24"; write 0-23"#),
            ("*/0 * * * *", r#"its minute is "*/0""#),
            ("0 9 0 * *", r#"its day is "0"; write 1-31"#),
            ("0 9 * 13 *", "write 1-12 or JAN-DEC"),
            ("0 9 * * MONDAY", "write MON-SUN or 0-7"),
            ("0 9 * * 周一", "write MON-SUN or 0-7"),
            ("0 0 9 ? * 2", "write names such as MON"),
            ("0 0 9 ? * MON,6#3", "write names such as MON"),
            ("0 9 ? * 1-5", "write names such as MON"),
        ] {
            let error = line.parse::<Cron>().unwrap_err();
            assert!(error.contains(advice), "{error}");
        }
    }
}
