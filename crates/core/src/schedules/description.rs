//! A schedule's definition, as a setup compares and shows it.

use anteroom_api::{
    Json,
    schedules::{DEFAULT_STEP, NewSchedule},
};

use super::{
    Schedule, definition,
    recurrence::Rule,
    slot::{Slot, When},
};
use crate::{base::forecast::Description, log::Blob};

pub fn of_stored(schedule: &Schedule) -> Description {
    let mut description = timing(schedule);
    payload(&mut description, "payload", schedule.payload.digest());
    for Slot { name, own, .. } in &schedule.slots {
        let Some(own) = own else { continue };
        description.show(format!("steps.{name}.target"), own.target.as_ref());
        payload(&mut description, &format!("steps.{name}.payload"), own.payload.and_then(Blob::digest));
    }
    description
}

/// `planned` lacks the payloads and the steps' own targets, which `new` has.
pub fn of_planned(planned: &Schedule, new: &NewSchedule) -> Description {
    let digest = |payload: &Json| (!payload.is_null()).then(|| Blob::digest_of(payload.as_str().as_bytes()));
    let mut description = timing(planned);
    payload(&mut description, "payload", digest(&new.payload));
    for step in definition::steps(new) {
        description.show(format!("steps.{}.target", step.name), step.target.as_ref());
        payload(&mut description, &format!("steps.{}.payload", step.name), step.payload.as_ref().and_then(digest));
    }
    description
}

/// Payloads are not in memory, so they are told apart by their length and checksum.
fn payload(description: &mut Description, field: &str, digest: Option<(u32, u32)>) {
    if let Some((bytes, checksum)) = digest {
        description.hide(field, &format!("{bytes} bytes, CRC {checksum:08x}"), Some(checksum));
    }
}

fn timing(schedule: &Schedule) -> Description {
    let mut description = Description::default();
    description.show("target", schedule.target.as_ref());
    description.show("revision", schedule.revision);
    if let Some(recurrence) = &schedule.recurrence {
        description.show("missed", Some(recurrence.missed).filter(|missed| *missed != Default::default()));
        match &recurrence.rule {
            Rule::Every(interval) => description.show("every", Some(interval)),
            Rule::Cron(line, zone) => {
                description.show("cron", Some(line));
                description.show("time_zone", Some(zone));
            }
        }
        return description;
    }
    for Slot { name, when, .. } in &schedule.slots {
        let step = if *name == *DEFAULT_STEP { String::new() } else { format!("steps.{name}.") };
        match when {
            When::At(time) => description.show(format!("{step}at"), Some(time)),
            When::After(delay) => description.show(format!("{step}delay"), Some(delay)),
        }
    }
    description
}
