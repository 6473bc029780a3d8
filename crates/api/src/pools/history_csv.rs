//! Tickets as CSV.

use super::Ticket;
use crate::spreadsheet::{BYTE_ORDER_MARK, text};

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
pub fn history_csv(tickets: &[Ticket], is_first_page: bool) -> Vec<u8> {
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
                (ticket.joined_at, ticket.started_at, ticket.ended_at, ticket.reason),
            ))?;
        }
        table.into_inner().map_err(|error| csv::Error::from(error.into_error()))
    };
    write().expect("tickets are plain data, and memory takes any write")
}
