//! The tables that cover several workloads.

use std::collections::BTreeSet;

use crate::findings::{Findings, Limit, Race};
use crate::report::markdown;
use crate::units::rounded;
use crate::workloads::Workload;

type All = [(Workload, Findings)];

/// Rounds differ by about this much on a shared machine.
const DRAW: f64 = 1.1;

pub fn machines(all: &All) -> String {
    let machines: BTreeSet<_> = all.iter().map(|(_, findings)| findings.machine.as_str()).collect();
    format!("Measured on {}.", Vec::from_iter(machines).join("; and on "))
}

pub fn races(all: &All) -> String {
    let row = |race: &Race| {
        let [floor, goal] =
            race.target.map(|to| [to.floor, to.goal].map(|lead| format!("{lead}x"))).unwrap_or_default();
        let verdict = match race.target {
            Some(target) if race.lead >= target.goal => "goal met",
            Some(target) if race.lead >= target.floor => "floor met, **goal missed**",
            Some(_) => "**floor missed**",
            None => "",
        };
        let Race { work, peer, ours, theirs, lead, costs, .. } = race.clone();
        [work, ours, format!("{peer}: {theirs}"), times(lead), floor, goal, verdict.into()]
            .into_iter()
            .chain(costs)
            .collect()
    };
    let header =
        ["Work", "Anteroom", "Peer", "Lead", "Floor", "Goal", "Verdict", "Our p50", "p99", "CPU each", "Peak memory"];
    markdown(&header, &all.iter().flat_map(|(_, findings)| &findings.races).map(row).collect::<Vec<_>>())
}

pub fn limits(all: &All) -> String {
    let row = |limit: &Limit| {
        let Limit { work, measured, limit, is_met } = limit.clone();
        vec![work, measured, limit, if is_met { "met" } else { "**missed**" }.to_owned()]
    };
    let rows: Vec<_> = all.iter().flat_map(|(_, findings)| &findings.limits).map(row).collect();
    markdown(&["Work", "Measured", "Limit", "Verdict"], &rows)
}

/// The chosen workloads, and every other that we lose.
pub fn headlines(all: &All) -> String {
    use Workload::*;
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (workload, findings) in all {
        let is_chosen = matches!(
            workload,
            Batches | OneByOne | Gathered | TimerBurst | Polls | HandOvers | PostgresOneByOne | FirstPages
        );
        // There the peer does other work, and only gives the scale.
        let is_lost = |race: &Race| race.lead < 1.0 / DRAW && !matches!(workload, RandomOrder);
        for race in findings.races.iter().filter(|race| is_chosen || is_lost(race)) {
            let beside = match race.lead {
                DRAW.. => format!("{} {}", times(race.lead), race.peer),
                _ if is_lost(race) => format!("**we lose:** {} {}", times(race.lead), race.peer),
                _ => format!("level with {} ({})", race.peer, times(race.lead)),
            };
            match rows.last_mut().filter(|row| row[0] == race.work) {
                Some(row) => row[2] += &format!("; {beside}"),
                None => rows.push(vec![race.work.clone(), race.ours.clone(), beside]),
            }
        }
    }
    markdown(&["Work", "Anteroom", "Beside"], &rows)
}

/// Rounded down, so that a lead never looks as if it had reached a goal that it missed.
pub fn times(lead: f64) -> String {
    let steps = if lead < 10.0 { 100.0 } else { 10.0 };
    format!("{}x", rounded((lead * steps + 1e-9).floor() / steps))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::Target;

    fn found(workload: Workload, work: &str, lead: f64) -> (Workload, Findings) {
        let target = Some(Target { floor: 1.0, goal: 2.0 });
        let race = Race { work: work.into(), peer: "Peer".into(), lead, target, ..Race::default() };
        (workload, Findings { races: vec![race], ..Findings::default() })
    }

    #[test]
    fn a_lead_just_short_of_its_goal_does_not_look_like_it() {
        assert!(races(&[found(Workload::Batches, "", 1.999)]).contains("1.99x | 1x | 2x | floor met, **goal missed**"));
    }

    #[test]
    fn the_headlines_name_every_loss() {
        let table = headlines(&[found(Workload::Streams, "lost", 0.5), found(Workload::Websockets, "won", 3.0)]);
        assert!(table.contains("| lost |  | **we lose:** 0.50x Peer |") && !table.contains("won"), "{table}");
    }
}
