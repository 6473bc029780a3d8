// One schedule, with its steps.

import { call, get, getVerbatim, path } from "../api.js";
import { askFirst, askFor } from "../parts/dialogs.js";
import { jsonCard } from "../parts/json.js";
import { button, card, facts, heading } from "../parts/layout.js";
import { table } from "../parts/table.js";
import { badge, cause, exactly, idLink, targetLink, when } from "../parts/values.js";
import { may } from "../session.js";
import { h } from "../view.js";
import { rule } from "./schedules.js";

/** @typedef {import("../types.js").Schedule} Schedule */
/** @typedef {import("../types.js").Step} Step */

/** @param {Schedule} schedule @param {Step} [step] none for a recurring one */
function fireButton({ name, steps, revision }, step) {
  const passed = step
    ? steps.slice(0, steps.indexOf(step)).filter(({ state }) => state === "waiting" || state === "fired")
    : [];
  const fire = () =>
    askFor({
      title: `Fire ${step && steps.length > 1 ? `step ${step.name} of ` : ""}${name} now?`,
      text:
        passed.length > 0
          ? `This cancels the unfinished steps before it: ${passed.map((other) => other.name).join(", ")}.`
          : "Its job or message goes out at once.",
      verb: "Fire it",
      isDestructive: passed.length > 0,
      async act() {
        // With the revision, a definition that has changed meanwhile is not fired unseen.
        const seen = Number.isSafeInteger(revision) ? revision : null;
        const { warning } = await call("POST", path`schedules/${name}/fire`, { step: step?.name, revision: seen });
        return warning ? "Nothing was fired, since the last run is unfinished" : `Fired ${name}`;
      },
    });
  return button("Fire now", fire);
}

/** @param {Schedule} schedule */
function cancelButton({ name }) {
  const cancel = () =>
    askFirst({
      title: `Cancel schedule ${name}?`,
      text: "It fires no more, and its unfinished jobs and messages are cancelled.",
      verb: "Cancel the schedule",
      act: () => call("DELETE", path`schedules/${name}`).then(() => `Cancelled ${name}`),
    });
  return button("Cancel", cancel, "danger");
}

/** Why the job or message of a step still waits, if the token may know. @param {Schedule} schedule @param {Step} step */
async function stepCause(schedule, { state, job, message, target = schedule.target }) {
  const mayRead = job ? may("queues", target?.queue ?? "") : may("mailboxes", target?.mailbox ?? "");
  if (state !== "fired" || !mayRead) return null;
  return (await get(job ? path`jobs/${job}` : path`messages/${message ?? ""}`).catch(() => null))?.waiting_for;
}

/** @type {import("../route.js").Page} */
export async function schedulePage({ name }) {
  const { text, value } = await getVerbatim(path`schedules/${name}`);
  /** @type {Schedule} */
  const schedule = value;
  const { steps } = schedule;
  const causes = await Promise.all(steps.map((step) => stepCause(schedule, step)));
  const [mayAct, recurs] = [
    may("schedules", name) && schedule.state === "active",
    Boolean(schedule.every || schedule.cron),
  ];
  const about = facts([
    ["Fires", rule(schedule)],
    ["Target", targetLink(schedule.target)],
    ["Next", exactly(schedule.next_at)],
    ["Ended", exactly(schedule.ended_at)],
    ["Runs", schedule.runs],
    ["Skipped", schedule.skipped],
    ["Missed runs", schedule.missed],
    ["Revision", schedule.revision],
  ]);
  const rows = table(steps, (step) => step.name, [
    ["Step", (step) => step.name],
    ["State", (step) => badge(step.state)],
    ["Due", (step) => exactly(step.due_at)],
    ["Fired", (step) => when(step.fired_at)],
    [
      "Put",
      ({ job, message, target }) =>
        job ? idLink("jobs", job) : message ? idLink("messages", message) : targetLink(target),
    ],
    ["Waiting for", (step) => cause(causes[steps.indexOf(step)]), "wide"],
    ["Actions", (step) => mayAct && !recurs && step.state === "waiting" && fireButton(schedule, step), "tools"],
  ]);
  const ownPayloads = steps.map(
    (step, place) => "payload" in step && jsonCard(`Payload of ${step.name}`, text, "steps", place, "payload"),
  );
  return [
    heading({
      title: name,
      trail: [["Schedules", "#/schedules"]],
      beside: badge(schedule.state),
      tools: mayAct && [recurs && fireButton(schedule), cancelButton(schedule)],
    }),
    card({}, about),
    card({ title: recurs ? "Latest run" : "Steps" }, rows),
    h("div", { class: "columns" }, jsonCard("Payload", text, "payload"), ownPayloads),
  ];
}
