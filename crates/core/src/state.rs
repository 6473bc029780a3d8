//! All tables of a namespace. This is the one place that knows every kind of record.

use anteroom_api::{Id, Json};

use crate::{
    base::{Kind, News, Owner, Record, Result, Step, Table, table::AnyTable},
    bulk::Bulk,
    documents::{Document, DocumentSettings, Leftover},
    log::{Blob, format::Reader},
    mailboxes::{Audience, MailboxSettings, Message, PrefixSweep, Presence},
    pools::{Pool, Resource, Ticket},
    queues::{Job, Queue, RateWindow},
    receipts::Receipt,
    schedules::Schedule,
    tokens::Token,
    transfer::{self, Importer, Line, Written},
};

pub trait HasKind {
    const KIND: Kind;
    /// What exports call the kind.
    const TABLE: &str;
}

macro_rules! tables {
    ($($number:literal $table:ident: $record:ty,)+) => {
        #[derive(Default)]
        pub struct State {
            $(pub $table: Table<$record>,)+
        }

        $(impl HasKind for $record {
            const KIND: Kind = Kind($number);
            const TABLE: &str = stringify!($table);
        })+

        impl State {
            pub const KINDS: &[Kind] = &[$(Kind($number)),+];

            #[cfg(test)]
            pub const NAMES: &[&str] = &[$(stringify!($table)),+];

            pub fn table(&mut self, kind: Kind) -> Option<&mut dyn AnyTable> {
                match kind.0 {
                    $($number => Some(&mut self.$table),)+
                    _ => None,
                }
            }

            pub fn tables(&mut self) -> [&mut dyn AnyTable; [$($number),+].len()] {
                [$(&mut self.$table),+]
            }

            /// How many records there are, and about how much memory they take.
            pub fn size(&self) -> (usize, usize) {
                ([$(self.$table.len()),+].iter().sum(), [$(self.$table.weight()),+].iter().sum())
            }

            pub fn on_deadline(&mut self, kind: Kind, id: Id, step: &mut Step) {
                $(if kind.0 == $number { <$record>::on_deadline(self, id, step) })+
            }

            pub fn on_damage(&mut self, kind: Kind, id: Id, blob: Blob, step: &mut Step) {
                $(if kind.0 == $number { <$record>::on_damage(self, id, blob, step) })+
            }

            /// Calls go down and news goes up: queues and mailboxes tell owners this way, without knowing them.
            pub fn tell(&mut self, owner: Owner, news: News, step: &mut Step) {
                $(if owner.kind.0 == $number { <$record>::on_news(self, owner.id, news, step) })+
            }

            /// Asks the owner of a dead job whether it may be revived.
            pub fn ask_revival(&mut self, owner: Owner, job: Id, step: &mut Step) -> Result<()> {
                $(if owner.kind.0 == $number { <$record>::on_revival(self, owner.id, job, step)? })+
                Ok(())
            }

            pub fn first_job_of(&self, owner: Owner) -> Option<Id> {
                match owner.kind.0 {
                    $($number => self.$table.get(owner.id)?.first_job(),)+
                    _ => None,
                }
            }

            pub fn write_line(
                kind: Kind,
                id: Id,
                version: Id,
                reader: &mut Reader<'_>,
                payloads: &mut dyn Iterator<Item = Option<Json>>,
                lines: &mut Vec<u8>,
            ) -> Written {
                match kind.0 {
                    $($number => transfer::write_line::<$record>(id, version, reader, payloads, lines),)+
                    _ => unreachable!("a snapshot holds known kinds"),
                }
            }

            pub fn read_line(line: &Line<'_>, importer: &mut Importer) -> Result<(), String> {
                match line.table {
                    $(stringify!($table) => transfer::read_line::<$record>(line, importer),)+
                    other => Err(format!("is of the table {other:.40?}, which this Anteroom does not know")),
                }
            }
        }
    };
}

// The numbers are stored. They are below 128, and never reused. The names stand in exports.
tables! {
    1 tokens: Token,
    2 receipts: Receipt,
    3 bulks: Bulk,

    10 queues: Queue,
    11 jobs: Job,
    12 rate_windows: RateWindow,

    20 mailbox_settings: MailboxSettings,
    21 messages: Message,
    22 presences: Presence,
    23 audiences: Audience,
    24 prefix_sweeps: PrefixSweep,

    30 pools: Pool,
    31 resources: Resource,
    32 tickets: Ticket,

    40 schedules: Schedule,

    50 documents: Document,
    51 document_settings: DocumentSettings,
    52 leftovers: Leftover,
}

impl State {
    /// Keeps records from being trimmed, or lets them go again.
    pub fn pin(&mut self, kind: Kind, ids: &[Id], pinned: bool, step: &mut Step) {
        let table = self.table(kind).expect("pinned records have a known kind");
        ids.iter().for_each(|id| table.pin(*id, pinned, step));
    }
}
