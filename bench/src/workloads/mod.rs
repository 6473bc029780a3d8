//! One file for each workload.

mod backlog;
mod batches;
mod bulk_work;
mod busy_converters;
mod ceilings;
mod churn;
mod conversions;
mod deliveries;
mod every_call;
mod every_command;
mod every_page;
mod failover;
mod flood;
mod forwarding;
mod gathered;
mod growth;
mod hand_overs;
mod idle;
mod interfaces;
mod latency;
mod long_line;
mod mailbox_growth;
mod on_postgres;
mod one_by_one;
mod parked_polls;
mod random_order;
mod schedule_growth;
mod timer_burst;
mod timer_stream;

use anyhow::Result;
use clap::ValueEnum;

use crate::jobs::timers::Kind;

use crate::mailboxes::Transport;
use crate::options::{Options, Program};

/// In the order of a full run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Group {
    /// Those with a floor and a goal beside a peer
    Peers,
    /// Those that must stay within a limit
    Limits,
    /// The rest of the short ones
    Others,
    /// Half an hour of churn
    Long,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// Whole jobs in batches of 100, beside Redis
    Batches,
    /// Whole jobs one at a time, beside Redis, BullMQ and beanstalkd
    OneByOne,
    /// The same through a client that gathers calls, beside Redis with automatic pipelining
    Gathered,
    /// Latency against offered load, beside Redis
    Latency,
    /// Calls that do nothing, beside Redis's PING
    RoundTrips,
    /// Commits to our SQLite store with nothing around it, beside Redis's rate in batches
    BareLog,
    /// Half an hour of steady work on every noun, with history at its limit
    Churn,
    /// Lateness of 20,000 timers due at one instant, beside BullMQ
    TimerBurst,
    /// Lateness of 1,000 timers a second with 10 million pending, beside BullMQ; their memory and restart time
    TimerStream,
    /// The burst of timers, with a schedule for each
    ScheduleBurst,
    /// The stream of timers, with a schedule for each and a million pending
    ScheduleStream,
    /// Each schedule call among a thousand and among a million, with memory and restart time
    ScheduleGrowth,
    /// Memory and restart time with 10 million waiting jobs
    Backlog,
    /// Each queue call at ten times the backlog, history, groups, keys and order keys
    Growth,
    /// 5 million jobs that end in random order, beside Redis's rate in batches
    RandomOrder,
    /// Other calls while a million jobs are listed, exported, retried and purged
    BulkWork,
    /// Hand-overs of one resource among 64 waiters, beside etcd's locks
    HandOvers,
    /// Each pool call at ten times the line and the history
    LongLine,
    /// Each mailbox call at ten times the mailboxes, the depth and the history
    MailboxGrowth,
    /// Commands to 1,000 long polls, beside Nchan
    Polls,
    /// The same, sent in batches of 100
    PollBatches,
    /// Commands to 1,000 event streams, beside Nchan
    Streams,
    /// Commands to 1,000 WebSockets, beside Nchan
    Websockets,
    /// One home's commands while another token floods the server
    Flood,
    /// Memory of 15,000 waiting long polls, beside Nchan
    ParkedPolls,
    /// Whole jobs one at a time on PostgreSQL, beside a SKIP LOCKED table
    PostgresOneByOne,
    /// The same in batches of 100
    PostgresBatches,
    /// What it costs to call a node that is not the owner
    Forwarding,
    /// The pause when the owner of 100,000 records is stopped, and when it is killed
    Failover,
    /// From upload to the whole PDF, beside unoserver
    Conversions,
    /// From upload to the image of the first page, beside unoserver and pdftoppm
    FirstPages,
    /// Other calls while every converter is busy
    BusyConverters,
    /// Memory, writes and start-up time of a server with nothing to do
    Idle,
    /// Items through each interface, on both stores, under ten conditions
    Interfaces,
    /// The time of each call in the OpenAPI document
    Calls,
    /// The time of each command
    Commands,
    /// The time of each page, in Chromium
    Pages,
}

impl Workload {
    pub fn in_order() -> Vec<Self> {
        let mut all = Self::value_variants().to_vec();
        all.sort_by_key(|workload| workload.group());
        all
    }

    pub fn group(self) -> Group {
        use Workload::*;
        match self {
            Batches | OneByOne | Gathered | TimerBurst | TimerStream | Polls | PollBatches | ParkedPolls
            | HandOvers | PostgresOneByOne | PostgresBatches | Conversions | FirstPages | RandomOrder => Group::Peers,
            Backlog | Growth | LongLine | MailboxGrowth | BulkWork | Idle => Group::Limits,
            Churn => Group::Long,
            _ => Group::Others,
        }
    }

    pub fn programs(self) -> &'static [Program] {
        use Program::{Anteroom, Beanstalkd, Bullmq, Redis};
        match self {
            Self::Batches | Self::Gathered | Self::Latency | Self::RandomOrder => &[Anteroom, Redis],
            Self::RoundTrips | Self::BareLog => &[Anteroom, Redis],
            Self::OneByOne => &[Anteroom, Redis, Bullmq, Beanstalkd],
            Self::PostgresOneByOne | Self::PostgresBatches | Self::Forwarding | Self::Failover => {
                &[Anteroom, Program::Postgres]
            }
            Self::Conversions | Self::FirstPages => &[Anteroom, Program::Unoserver],
            Self::Interfaces | Self::Calls | Self::Commands => &[Anteroom, Program::Postgres],
            Self::Pages => &[Anteroom, Program::Postgres, Program::Chromium],
            Self::HandOvers => &[Anteroom, Program::Etcd],
            Self::TimerBurst | Self::TimerStream | Self::ScheduleBurst | Self::ScheduleStream => &[Anteroom, Bullmq],
            Self::Polls | Self::PollBatches | Self::Streams | Self::Websockets | Self::ParkedPolls => {
                &[Anteroom, Program::Nchan]
            }
            _ => &[Anteroom],
        }
    }

    pub async fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Batches => batches::run(options).await,
            Self::OneByOne => one_by_one::run(options).await,
            Self::Gathered => gathered::run(options).await,
            Self::Latency => latency::run(options).await,
            Self::RoundTrips => ceilings::round_trips(options).await,
            Self::BareLog => ceilings::bare_log(options).await,
            Self::Churn => churn::run(options).await,
            Self::TimerBurst => timer_burst::run(options, Kind::Jobs).await,
            Self::TimerStream => timer_stream::run(options, Kind::Jobs).await,
            Self::ScheduleBurst => timer_burst::run(options, Kind::Schedules).await,
            Self::ScheduleStream => timer_stream::run(options, Kind::Schedules).await,
            Self::ScheduleGrowth => schedule_growth::run(options).await,
            Self::Backlog => backlog::run(options).await,
            Self::Growth => growth::run(options).await,
            Self::RandomOrder => random_order::run(options).await,
            Self::BulkWork => bulk_work::run(options).await,
            Self::HandOvers => hand_overs::run(options).await,
            Self::LongLine => long_line::run(options).await,
            Self::MailboxGrowth => mailbox_growth::run(options).await,
            Self::Polls => deliveries::run(options, Transport::Poll, 1).await,
            Self::PollBatches => deliveries::run(options, Transport::Poll, 100).await,
            Self::Streams => deliveries::run(options, Transport::Events, 1).await,
            Self::Websockets => deliveries::run(options, Transport::WebSocket, 1).await,
            Self::Flood => flood::run(options).await,
            Self::ParkedPolls => parked_polls::run(options).await,
            Self::PostgresOneByOne => on_postgres::one_by_one(options).await,
            Self::PostgresBatches => on_postgres::batches(options).await,
            Self::Forwarding => forwarding::run(options).await,
            Self::Failover => failover::run(options).await,
            Self::Conversions => conversions::run(options, conversions::Until::WholePdf).await,
            Self::FirstPages => conversions::run(options, conversions::Until::FirstPage).await,
            Self::BusyConverters => busy_converters::run(options).await,
            Self::Idle => idle::run(options).await,
            Self::Interfaces => interfaces::run(options).await,
            Self::Calls => every_call::run(options).await,
            Self::Commands => every_command::run(options).await,
            Self::Pages => every_page::run(options).await,
        }
    }
}
