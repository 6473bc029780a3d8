//! Pools: a ticket waits for a resource.

mod events;
mod history_csv;
mod pass;
mod pool;
mod ticket;
mod usage;

pub use events::*;
pub use history_csv::history_csv;
pub use pass::*;
pub use pool::*;
pub use ticket::*;
pub use usage::*;

use crate::{Batch, Id, Name, Page, Paging, Wait, Watch, call::calls};

calls! {
    /// Make a pool or change it. Never ends a hold: a removed resource goes when it is free.
    SetPool: PUT "/v1/pools/{pool}" (pool: Name) body(PoolChanges) => Sets Pool;
    /// Read a pool's counts, settings and resources.
    GetPool: GET "/v1/pools/{pool}" (pool: Name) => Answers Pool;
    /// List pools by name, without their resources.
    ListPools: GET "/v1/pools" () query(Paging) => Answers Page<Pool>;
    /// Delete a pool with its tickets and history. The name is free at once.
    DeletePool: DELETE "/v1/pools/{pool}" (pool: Name) => Starts Pool;
    /// Read who has had each resource lately.
    GetUsage: GET "/v1/pools/{pool}/usage" (pool: Name) query(UsageFilter) => Answers Usage;
    /// Add one resource or change it.
    SetResource: PUT "/v1/pools/{pool}/resources/{name}" (pool: Name, name: Name) body(ResourceChanges)
        => Sets Resource;
    /// Read one resource.
    GetResource: GET "/v1/pools/{pool}/resources/{name}" (pool: Name, name: Name) => Answers Resource;
    /// Remove one resource, now or as soon as it is free.
    DeleteResource: DELETE "/v1/pools/{pool}/resources/{name}" (pool: Name, name: Name) => Answers Resource;

    /// Join the line, or rejoin a live ticket. With `wait`, the answer is held while the ticket is `waiting`.
    JoinPool: POST "/v1/pools/{pool}/tickets" (pool: Name) query(Wait) body(Batch<NewTicket>) => Creates Batch<Ticket>;
    /// List a pool's line and history, oldest first. With `Accept: text/csv` the answer is all of it, as CSV.
    ListTickets: GET "/v1/pools/{pool}/tickets" (pool: Name) query(TicketFilter) => Answers Page<Ticket>;
    /// Read a ticket. With `wait`, the answer is held while it is `waiting`.
    GetTicket: GET "/v1/tickets/{id}" (id: Id) query(Watch) => Answers Ticket;
    /// Show that the client is alive, for as long as the request is open too. With `wait`, the answer is held until
    /// the ticket's next change.
    RenewTicket: POST "/v1/tickets/{id}/heartbeat" (id: Id) query(Watch) => Answers Ticket, lane(Heartbeats);
    /// Show that a person is here. This takes an offer and answers "still there?", and may be sent at any time.
    ConfirmTicket: POST "/v1/tickets/{id}/confirm" (id: Id) => Answers Ticket, lane(Heartbeats);
    /// Leave the line, release a hold, or revoke somebody else's ticket.
    EndTicket: DELETE "/v1/tickets/{id}" (id: Id) query(Parting) => Answers Ticket;
}
