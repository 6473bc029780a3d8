// The list of schedules.

import { list } from "../api.js";
import { counted } from "../format.js";
import { card, empty, heading } from "../parts/layout.js";
import { filters, pager, table, tabs } from "../parts/table.js";
import { badge, link, targetLink, when } from "../parts/values.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Schedule} Schedule */

const COMMAND = "anteroom schedule set nightly --cron '0 3 * * *' --time-zone UTC --queue reports";

/** @param {Schedule} schedule */
export function rule({ every, cron, time_zone, steps }) {
  if (cron) return [h("code", {}, cron), ` in ${time_zone}`];
  return every ? `every ${every}` : steps.length > 1 ? counted(steps.length, "step") : "once";
}

/** The last step that fired, and what became of it. @param {Schedule} schedule */
function lastStep({ steps, phase }) {
  const step = steps.find(({ name }) => name === phase);
  return step && h("span", { class: "named" }, steps.length > 1 && step.name, badge(step.state), when(step.fired_at));
}

/** @type {import("../parts/table.js").Column<Schedule>[]} */
const COLUMNS = [
  ["Name", ({ name }) => link("schedules", name)],
  ["State", ({ state }) => badge(state)],
  ["Fires", rule],
  ["Target", ({ target }) => targetLink(target)],
  ["Next", ({ next_at }) => when(next_at)],
  ["Last", lastStep, "wide"],
];

/** @type {import("../route.js").Page} */
export async function schedulesPage({ query: { state, prefix, cursor } }) {
  const { items, next } = await list("schedules", { state, prefix, cursor }, 50);
  const about = "A schedule puts a job or sends a message at a set time, in steps, or again and again.";
  const none = state || prefix || cursor ? empty("None matches") : empty("No schedules yet", about, COMMAND);
  return [
    heading({ title: "Schedules" }),
    card(
      { lead: tabs("state", ["", "active", "ended", "cancelled"]), tools: filters({ prefix: "Name starts with" }) },
      items.length > 0 ? table(items, ({ name }) => name, COLUMNS) : none,
      pager(next),
    ),
  ];
}
