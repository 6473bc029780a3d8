//! Schedules: an action waits for its time.

mod cron;
mod definition;
mod next_run;
mod schedule;

pub use cron::*;
pub use definition::*;
pub use schedule::*;

use crate::{Name, Page, Wait, Watch, call::calls};

calls! {
    /// Make a schedule, or replace it whole. A change cancels the unfinished jobs and messages of its steps, and steps
    /// that are not done fire from the new definition. With `wait`, the answer is held until it has ended.
    SetSchedule: PUT "/v1/schedules/{name}" (name: Name) query(Wait) body(NewSchedule) => Sets Schedule, lane(NewWork);
    /// Read a schedule. With `wait`, the answer is held until it has ended or is cancelled.
    GetSchedule: GET "/v1/schedules/{name}" (name: Name) query(Watch) => Answers Schedule;
    /// List schedules by name, without their payloads.
    ListSchedules: GET "/v1/schedules" () query(ScheduleFilter) => Answers Page<Schedule>;
    /// Fire a step now, unless it has fired already, and cancel the unfinished steps before it.
    FireSchedule: POST "/v1/schedules/{name}/fire" (name: Name) body(Fire) => Answers Schedule;
    /// Cancel a schedule with its unfinished jobs and messages. `handed_out` names the steps that this came too late for.
    CancelSchedule: DELETE "/v1/schedules/{name}" (name: Name) query(Cancellation) => Answers Schedule;
}
