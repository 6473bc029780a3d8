// One queue, with its jobs.

import { deleteButton, jobActions, pauseButton } from "../actions.js";
import { call, get, list, path, withQuery } from "../api.js";
import { counted, quoted } from "../format.js";
import { askFirst, askFor } from "../parts/dialogs.js";
import { monitored } from "../parts/history.js";
import { button, card, command, empty, heading } from "../parts/layout.js";
import { filters, pager, table, tabs } from "../parts/table.js";
import { badge, cause, idLink, oldestNotice, when } from "../parts/values.js";
import { changed } from "../route.js";
import { may } from "../session.js";
import { settingsCard } from "../settings.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Job} Job */

const STATES = ["", "ready", "scheduled", "running", "dead", "done", "cancelled"];
const ENDED = ["dead", "done", "cancelled"];

/** The last error of each failed job on screen, by id and version. Lists leave errors out. @type {Map<string, string>} */
let lastErrors = new Map();

/** @param {Job} job */
const errorKey = (job) => `${job.id} ${job.version}`;

/** @param {Job[]} jobs */
async function readErrors(jobs) {
  const read = async (/** @type {Job} */ job) => {
    // The job may be gone by now.
    const full = lastErrors.has(errorKey(job)) ? null : await get(path`jobs/${job.id}`).catch(() => null);
    const error = lastErrors.get(errorKey(job)) ?? full?.errors.at(-1)?.error ?? "";
    return /** @type {const} */ ([errorKey(job), error.trim().split("\n", 1)[0].slice(0, 200)]);
  };
  const failed = jobs.filter((job) => job.state === "dead" || job.waiting_for?.code === "backoff");
  lastErrors = new Map(await Promise.all(failed.map(read)));
}

/** @param {Job} job */
function remark(job) {
  const error = lastErrors.get(errorKey(job));
  return [cause(job.waiting_for), error && h("samp", { class: "bad" }, error)];
}

/** @type {import("../parts/table.js").Column<Job>[]} */
const COLUMNS = [
  ["Job", (job) => idLink("jobs", job.id)],
  ["State", (job) => badge(job.state)],
  ["Key", (job) => job.key],
  ["Group", ({ group }) => group && h("a", { class: "plain", href: changed({ group }) }, group)],
  ["Attempts", (job) => job.attempt, "number"],
  ["When", (job) => when(job.ended_at ?? job.started_at ?? job.due_at)],
  ["Why", remark, "wide"],
  ["Actions", jobActions, "tools"],
];

/** What can be done to all jobs in one state. @param {string} name @param {string} state @param {number} count @param {string} [group] */
function bulkActions(name, state, count, group) {
  const jobs = group ? `the ${state} jobs of group ${group}` : counted(count, `${state} job`);
  const retry = () =>
    askFor({
      title: `Retry ${jobs}?`,
      text: "Each goes to the back of the line, with fresh attempts.",
      verb: "Retry them",
      act: () => call("POST", path`queues/${name}/retry`).then(() => `Retrying ${jobs}`),
    });
  const [verb, doing] = ENDED.includes(state) ? ["Delete", "Deleting"] : ["Cancel", "Cancelling"];
  const remove = () =>
    askFirst({
      title: `${verb} ${jobs}?`,
      text: `This covers the jobs in ${name} that are ${state} when you confirm, and cannot be undone.`,
      verb: `${verb} them`,
      act: () => call("DELETE", withQuery(path`queues/${name}/jobs`, { state, group })).then(() => `${doing} ${jobs}`),
    });
  return [state === "dead" && !group && button("Retry all", retry), button(`${verb} all`, remove, "danger")];
}

/** @type {import("../route.js").Page} */
export async function queuePage({ name, query: { state = "", key, group, cursor } }) {
  const [target, manages] = [path`queues/${name}`, may("queues", name)];
  const trail = /** @type {[string, string][]} */ ([["Queues", "#/queues"]]);
  const work = `anteroom work ${quoted(name)} -- ./your-program`;
  if (!may("queues", name, "put") && may("queues", name, "work")) {
    return [
      heading({ title: name, trail }),
      card({}, empty("This token can work here, but not read jobs", undefined, work)),
    ];
  }
  const newest_first = state === "" || ENDED.includes(state);
  const [queue, watched, { items, next }] = await Promise.all([
    manages && get(target),
    manages ? monitored("queues", name) : null,
    list(`${target}/jobs`, { state, key, group, cursor, newest_first }),
  ]);
  await readErrors(items);
  const loss = "All its jobs go with it, running and dead ones too.";
  const tools = queue && [pauseButton(target, name, queue.paused), deleteButton("queues", "queue", name, loss)];
  const none =
    state || key || group || cursor
      ? empty("No job matches")
      : empty("No jobs", "This puts one:", `anteroom job put ${quoted(name)} '{"hello": "world"}'`);
  const why = oldestNotice("job", watched?.standing);
  if (why && watched?.standing?.waiting_for?.code === "no_worker") why.lastElementChild?.append(command(work));
  const bulk = queue && state && !key && items.length > 0 && bulkActions(name, state, queue.counts[state], group);
  return [
    heading({
      title: name,
      trail,
      beside: [queue?.paused && badge("paused"), queue?.sweeping && badge("running", "working through jobs")],
      tools,
    }),
    why,
    watched?.history,
    card(
      { lead: tabs("state", STATES, queue?.counts), tools: [filters({ key: "Key", group: "Group" }), bulk] },
      items.length > 0 ? table(items, (job) => job.id, COLUMNS) : none,
      pager(next),
    ),
    queue && settingsCard("queues", target, queue, true),
  ];
}
