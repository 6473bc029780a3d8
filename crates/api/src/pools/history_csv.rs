//! Tickets as CSV.

use super::Ticket;
use crate::{
    TimeZone, Timestamp,
    spreadsheet::{BYTE_ORDER_MARK, text},
};

const COLUMNS: [&str; 15] = [
    "id",
    "pool",
    "state",
    "user",
    "key",
    "labels",
    "count",
    "priority",
    "ahead",
    "resources",
    "fence",
    "joined_at",
    "started_at",
    "ended_at",
    "reason",
];

/// One page of a list of tickets as rows. The first page begins the file, with the field names.
///
/// With a `zone`, times are as its clocks showed them, in a form that spreadsheets take for a time.
pub fn history_csv(tickets: &[Ticket], is_first_page: bool, zone: Option<&TimeZone>) -> Vec<u8> {
    let time = |time: Timestamp| match zone {
        Some(zone) => zone.0.to_datetime(time.into()).strftime("%F %T").to_string(),
        None => time.to_string(),
    };
    let write = || {
        let start = if is_first_page { BYTE_ORDER_MARK } else { "" };
        let mut builder = csv::WriterBuilder::new();
        let mut table = builder.has_headers(false).terminator(csv::Terminator::CRLF).from_writer(Vec::from(start));
        if is_first_page {
            table.write_record(COLUMNS)?;
        }
        for ticket in tickets {
            let labels: Vec<_> = ticket.labels.iter().map(|(label, value)| format!("{label}={value}")).collect();
            let resources: Vec<_> = ticket.resources.iter().map(|resource| &*resource.name).collect();
            table.serialize((
                (ticket.id, text(&ticket.pool), ticket.state),
                (ticket.user.as_deref().map(text), ticket.key.as_deref().map(text), text(&labels.join(" | "))),
                (ticket.count, ticket.priority, ticket.ahead, text(&resources.join(" | ")), ticket.fence),
                (time(ticket.joined_at), ticket.started_at.map(time), ticket.ended_at.map(time), ticket.reason),
            ))?;
        }
        table.into_inner().map_err(|error| csv::Error::from(error.into_error()))
    };
    write().expect("tickets are plain data, and memory takes any write")
}
