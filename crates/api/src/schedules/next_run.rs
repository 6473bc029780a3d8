//! The search for a cron line's next run.
//!
//! The library's own goes on to the year 5000, and through each skipped hour second by second. This one asks it only
//! what matches, so that a line that never runs costs little.

use croner::{CronPattern, JobType, Weekday};
use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};

/// How many of a line's years are searched. The rarest day, 29 February on a given weekday, comes within 40.
const YEARS: usize = 50;
const SECOND: SignedDuration = SignedDuration::from_secs(1);

/// The first run after `time`, which is a whole second.
pub fn next_run(cron: &croner::Cron, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let is_fixed = cron.determine_job_type() == JobType::FixedTime;
    let search = Search { pattern: &cron.pattern, is_fixed, zone, time };
    let local = zone.to_datetime(time);
    let ahead = search.first_from(local.checked_add(SECOND).ok()?);
    // In the first pass of a repeated hour, the local times just behind are still to come as well.
    let again = match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Fold { before, after } if !is_fixed && zone.to_offset(time) == before => {
            search.first_from(after.to_datetime(zone.following(time).next()?.timestamp()))
        }
        _ => None,
    };
    ahead.into_iter().chain(again).min()
}

struct Search<'a> {
    pattern: &'a CronPattern,
    /// Whether the line names times of day, as opposed to following the clock.
    is_fixed: bool,
    zone: &'a TimeZone,
    /// Runs up to this moment do not count.
    time: Timestamp,
}

impl Search<'_> {
    fn first_from(&self, mut from: DateTime) -> Option<Timestamp> {
        for day in self.days(from.date()) {
            while let Some(local) = self.first_on(day, from) {
                let moment = self.zone.to_ambiguous_timestamp(local);
                let earlier = moment.earlier().ok()?;
                let change = || self.zone.following(earlier).next().map(|change| change.timestamp());
                from = match moment.offset() {
                    AmbiguousOffset::Unambiguous { .. } => return Some(earlier),
                    AmbiguousOffset::Gap { .. } if self.is_fixed => return change(),
                    AmbiguousOffset::Gap { after, .. } => after.to_datetime(change()?),
                    AmbiguousOffset::Fold { .. } if earlier > self.time => return Some(earlier),
                    AmbiguousOffset::Fold { before, .. } if self.is_fixed => before.to_datetime(change()?),
                    AmbiguousOffset::Fold { .. } => return moment.later().ok(),
                };
            }
        }
        None
    }

    /// The days that match, from `first` on.
    fn days(&self, first: Date) -> impl Iterator<Item = Date> {
        let pattern = self.pattern;
        let years = (first.year()..=croner::YEAR_UPPER_LIMIT as i16)
            .filter(move |year| pattern.year_match(i32::from(*year)).unwrap_or(false))
            .take(YEARS);
        let months = years.flat_map(|year| (1..=12i8).map(move |month| (year, month))).filter(move |(year, month)| {
            (*year, *month) >= (first.year(), first.month()) && pattern.month_match(*month as u32).unwrap_or(false)
        });
        let days = months.flat_map(move |(year, month)| {
            let start = if (year, month) == (first.year(), first.month()) { first.day() } else { 1 };
            (start..=31).map_while(move |day| Date::new(year, month, day).ok())
        });
        days.filter(move |day| {
            let weekday = Weekday::from_days_from_sunday(day.weekday().to_sunday_zero_offset() as u32);
            pattern.day_match(i32::from(day.year()), day.month() as u32, day.day() as u32, weekday).unwrap_or(false)
        })
    }

    /// The first time on `day` that matches and is not before `from`.
    fn first_on(&self, day: Date, from: DateTime) -> Option<DateTime> {
        let from = Some(from.max(day.to_datetime(Time::midnight()))).filter(|from| from.date() == day)?;
        let pattern = self.pattern;
        for hour in (from.hour()..24).filter(|hour| pattern.hour_match(*hour as u32).unwrap_or(false)) {
            let start = if hour == from.hour() { from.minute() } else { 0 };
            for minute in (start..60).filter(|minute| pattern.minute_match(*minute as u32).unwrap_or(false)) {
                let start = if (hour, minute) == (from.hour(), from.minute()) { from.second() } else { 0 };
                if let Some(second) = (start..60).find(|second| pattern.second_match(*second as u32).unwrap_or(false)) {
                    return Some(day.at(hour, minute, second, 0));
                }
            }
        }
        None
    }
}
