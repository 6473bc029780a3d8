//! The name, meaning and labels of each metric.

use std::fmt;

use anteroom_api::{
    Name,
    monitoring::Flow,
    nodes::{Node, NodeState},
};
use anteroom_core::{KindMetrics, LineMetrics, Metrics};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, NoLabelSet},
    metrics::MetricType,
};

pub struct Scrape {
    pub server: Option<ServerFigures>,
    /// Without figures, a namespace did not answer.
    pub namespaces: Vec<(Name, Option<Metrics>)>,
}

pub struct ServerFigures {
    pub memory_used: usize,
    pub memory_budget: usize,
    pub namespaces: usize,
    pub cluster: Option<ClusterFigures>,
}

pub struct ClusterFigures {
    pub is_ready: bool,
    pub nodes: Vec<Node>,
    pub unowned: usize,
    pub forwarded: u64,
    pub losses: u64,
}

impl ClusterFigures {
    fn write(&self, out: &mut Writer<'_>) -> fmt::Result {
        let alone = |value: f64| [(Labels::new(), value)];
        let states =
            [("serving", NodeState::Serving), ("stopping", NodeState::Stopping), ("silent", NodeState::Silent)];
        let by_state = states.map(|(name, state)| {
            (vec![("state", name.to_owned())], self.nodes.iter().filter(|node| node.state == state).count() as f64)
        });
        out.gauge(
            "node_ready",
            "Whether this node reaches its database and is not stopping.",
            alone(self.is_ready.into()),
        )?;
        out.gauge("nodes", "The nodes of the cluster, as this one sees them.", by_state)?;
        out.gauge("unowned_namespaces", "Namespaces that no node owns.", alone(self.unowned as f64))?;
        out.counter("forwarded_requests", "Requests sent on to a namespace's owner.", alone(self.forwarded as f64))?;
        out.counter(
            "database_losses",
            "Loads and heartbeats that found confirmed commits missing.",
            alone(self.losses as f64),
        )
    }
}

impl fmt::Debug for Scrape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scrape").finish_non_exhaustive()
    }
}

type Labels = Vec<(&'static str, String)>;
type Row = (Labels, f64);

fn with(labels: &Labels, name: &'static str, value: impl ToString) -> Labels {
    labels.iter().cloned().chain([(name, value.to_string())]).collect()
}

fn events(labels: &Labels, flow: Flow) -> [Row; 4] {
    let Flow { arrived, started, succeeded, failed } = flow;
    [("arrived", arrived), ("started", started), ("succeeded", succeeded), ("failed", failed)]
        .map(|(event, count)| (with(labels, "event", event), count as f64))
}

fn by_state<'a>(labels: &Labels, counts: impl IntoIterator<Item = (&'a String, &'a u64)>) -> Vec<Row> {
    counts.into_iter().map(|(state, count)| (with(labels, "state", state), *count as f64)).collect()
}

fn census(labels: &Labels, counts: &[(String, u64)]) -> Vec<Row> {
    by_state(labels, counts.iter().map(|(state, count)| (state, count)))
}

struct Writer<'a>(DescriptorEncoder<'a>);

impl Writer<'_> {
    fn gauge(&mut self, name: &str, help: &str, rows: impl IntoIterator<Item = Row>) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        rows.into_iter().try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }

    fn counter(&mut self, name: &str, help: &str, rows: impl IntoIterator<Item = Row>) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        rows.into_iter().try_for_each(|(labels, value)| {
            family.encode_family(&labels)?.encode_counter::<NoLabelSet, _, f64>(&value, None)
        })
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let mut out = Writer(encoder);
        self.write_server(&mut out)?;
        self.write_namespaces(&mut out)?;
        self.write_kinds(&mut out)?;
        self.write_lines(&mut out)
    }
}

impl Scrape {
    fn answered(&self) -> impl Iterator<Item = (Labels, &Metrics)> {
        let labels = |name: &Name| vec![("namespace", name.to_string())];
        self.namespaces.iter().filter_map(move |(name, metrics)| Some((labels(name), metrics.as_ref()?)))
    }

    fn kinds(&self) -> impl Iterator<Item = (Labels, &KindMetrics, &Metrics)> {
        self.answered().flat_map(|(labels, metrics)| {
            metrics.kinds.iter().map(move |kind| (with(&labels, "kind", kind.kind), kind, metrics))
        })
    }

    fn lines(&self) -> impl Iterator<Item = (Labels, &LineMetrics, &Metrics)> {
        self.kinds().flat_map(|(labels, kind, metrics)| {
            kind.lines.iter().map(move |line| (with(&labels, "name", &line.standing.name), line, metrics))
        })
    }

    fn write_server(&self, out: &mut Writer<'_>) -> fmt::Result {
        let version = vec![("version", env!("CARGO_PKG_VERSION").to_owned())];
        out.gauge("build_info", "The server's version.", [(version, 1.0)])?;
        let Some(server) = &self.server else { return Ok(()) };
        let alone = |value: usize| [(Labels::new(), value as f64)];
        out.gauge("memory_used_bytes", "What all records count as in the budget.", alone(server.memory_used))?;
        out.gauge("memory_budget_bytes", "The memory budget for records.", alone(server.memory_budget))?;
        out.gauge("namespaces", "How many namespaces this server holds.", alone(server.namespaces))?;
        server.cluster.iter().try_for_each(|cluster| cluster.write(out))
    }

    fn write_namespaces(&self, out: &mut Writer<'_>) -> fmt::Result {
        let up = |(name, metrics): &(Name, Option<Metrics>)| {
            (vec![("namespace", name.to_string())], f64::from(metrics.is_some()))
        };
        out.gauge("namespace_up", "Whether the namespace answers calls.", self.namespaces.iter().map(up))?;
        let each = |value: fn(&Metrics) -> usize| self.answered().map(move |(labels, all)| (labels, value(all) as f64));
        out.gauge("records", "Records in memory, ended ones included.", each(|all| all.records))?;
        out.gauge("record_bytes", "About how much memory the records take.", each(|all| all.record_bytes))?;
        let refusing = self.answered().flat_map(|(labels, all)| {
            [("memory", all.room.memory_full), ("disk", all.room.disk_full)]
                .map(|(cause, is_full)| (with(&labels, "cause", cause), f64::from(is_full)))
        });
        out.gauge("refusing_work", "Whether new work is refused for lack of room.", refusing)?;
        let schedules = self.answered().flat_map(|(labels, all)| census(&labels, &all.schedules));
        out.gauge("schedules", "Schedules, by state.", schedules)
    }

    fn write_kinds(&self, out: &mut Writer<'_>) -> fmt::Result {
        let items = self.kinds().flat_map(|(labels, kind, _)| census(&labels, &kind.census));
        out.gauge("items", "The items of all lines of a kind, by state.", items)?;
        let flows = self.kinds().flat_map(|(labels, kind, _)| events(&labels, kind.flow));
        out.counter("events", "What has happened in all lines of a kind.", flows)?;
        let lines = self.kinds().map(|(labels, kind, _)| (labels, kind.count as f64));
        out.gauge("lines", "How many queues, mailboxes or pools there are.", lines)?;
        let unnamed = self.kinds().map(|(labels, kind, _)| (labels, (kind.count - kind.lines.len()) as f64));
        out.gauge("unnamed_lines", "How many of those have no metrics of their own.", unnamed)?;
        let unwatched = self.kinds().map(|(labels, kind, _)| (labels, kind.unwatched as f64));
        out.gauge("unwatched_lines", "How many of those could be in trouble without being named.", unwatched)?;
        let help = "How long items had waited when they started.";
        let mut waits = out.0.encode_descriptor("wait_seconds", help, None, MetricType::Histogram)?;
        self.kinds().try_for_each(|(labels, kind, _)| {
            let mut histogram = waits.encode_family(&labels)?;
            histogram.encode_histogram::<NoLabelSet>(kind.waited_seconds, kind.flow.started, &kind.waits, None)
        })
    }

    fn write_lines(&self, out: &mut Writer<'_>) -> fmt::Result {
        let items = self.lines().flat_map(|(labels, line, _)| by_state(&labels, &line.standing.counts));
        out.gauge("line_items", "The items of one line, and a pool's resources, by state.", items)?;
        let flows = self.lines().filter_map(|(labels, line, _)| Some(events(&labels, line.flow?))).flatten();
        out.counter("line_events", "What has happened in one line.", flows)?;
        let oldest = self.lines().map(|(labels, line, all)| {
            (labels, line.standing.waiting_since.map_or(0.0, |since| all.now.since(since).millis() as f64 / 1000.0))
        });
        out.gauge("line_oldest_wait_seconds", "How long the oldest item of one line has waited.", oldest)?;
        let causes = self.lines().filter_map(|(labels, line, _)| {
            Some((with(&labels, "code", line.standing.waiting_for.as_ref()?.code), 1.0))
        });
        out.gauge("line_waiting_for", "Why the oldest item of one line waits.", causes)?;
        let concerns = self.lines().flat_map(|(labels, line, _)| {
            line.standing.concerns.iter().map(move |concern| (with(&labels, "code", concern.code), 1.0))
        });
        out.gauge("line_concern", "What needs attention in one line.", concerns)
    }
}
