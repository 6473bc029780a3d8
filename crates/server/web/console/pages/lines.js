// The list of queues, of mailboxes or of pools.

import { get, list } from "../api.js";
import { compact, since } from "../format.js";
import { KINDS } from "../kinds.js";
import { sparkline } from "../parts/chart.js";
import { askFor } from "../parts/dialogs.js";
import { button, card, empty, heading } from "../parts/layout.js";
import { filters, pager, table, tabs } from "../parts/table.js";
import { badge, cause, count, link } from "../parts/values.js";
import { address } from "../route.js";
import { granted, may } from "../session.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Standing} Standing */
/** @typedef {import("../parts/table.js").Column<Standing>} Column */

/** @param {string} title @param {string[]} states @returns {Column} */
const sum = (title, states, tone = "") => [
  title,
  ({ counts }) =>
    count(
      states.reduce((all, state) => all + counts[state], 0),
      tone,
    ),
  "number",
];

/** @type {Record<string, Column[]>} */
const COUNTS = {
  queues: [
    sum("Ready", ["ready"]),
    sum("Running", ["running"]),
    sum("Scheduled", ["scheduled"]),
    sum("Dead", ["dead"], "bad"),
  ],
  mailboxes: [
    sum("Queued", ["queued"]),
    sum("Delivered", ["delivered"]),
    sum("Failed or expired", ["failed", "expired"], "bad"),
  ],
  pools: [
    sum("Waiting", ["waiting"]),
    sum("Free", ["free"]),
    sum("Taken", ["taken", "cleaning"]),
    sum("Disabled", ["disabled"], "bad"),
  ],
};

/** @param {string} kind @returns {Column[]} */
const columns = (kind) => [
  ["Name", ({ name, condition }) => h("span", { class: "named" }, link(kind, name), condition && badge(condition))],
  ...COUNTS[kind],
  [
    `${KINDS[kind].words.succeeded} in 5 min`,
    ({ recent }) => recent && h("span", { class: recent.succeeded ? "" : "zero" }, compact(recent.succeeded)),
    "number",
  ],
  ["Depth", ({ trend }) => sparkline(trend), "picture"],
  ["Oldest", ({ waiting_since }) => waiting_since && since(waiting_since), "number"],
  ["Waiting for", ({ waiting_for }) => cause(waiting_for), "wide"],
];

/** @param {string} kind @param {import("../route.js").Route["query"]} query */
async function managed(kind, { show, prefix, cursor }) {
  const { items, next } = await list("overview", { kind, attention: show === "attention", prefix, cursor }, 50);
  const none =
    show || prefix || cursor ? empty("None matches") : empty(`No ${kind} yet`, KINDS[kind].about, KINDS[kind].command);
  return card(
    { lead: tabs("show", ["", "attention"]), tools: filters({ prefix: "Name starts with" }) },
    items.length > 0 ? table(items, (line) => line.name, columns(kind)) : none,
    pager(next),
  );
}

/** @param {string} kind @param {string} title @param {string} label */
function openByName(kind, title, label, ending = "") {
  askFor({
    title,
    fields: [{ name: "name", label }],
    verb: "Open",
    async act({ name }) {
      location.assign(address(kind, name.endsWith(ending) ? name : name + ending));
      return `Opened ${name}`;
    },
  });
}

/** Settings that many mailboxes share. The API lists them after all mailboxes, so among many they are opened by name. */
async function prefixes() {
  const { items } = await get("mailboxes", { limit: 200 });
  const names = items
    .map((/** @type {{name: string}} */ { name }) => name)
    .filter((/** @type {string} */ name) => name.endsWith("*"));
  const open = () => openByName("mailboxes", "Open the settings of a prefix", "Prefix, such as home-", "*");
  return (
    items.length > 0 &&
    card(
      { title: "Settings by prefix", tools: button("Open a prefix", open) },
      names.length > 0 && table(names, String, [["Prefix", (name) => link("mailboxes", name)]]),
    )
  );
}

/** What the token may use without managing it. Only pools can be listed then. @param {string} kind */
async function usable(kind) {
  const patterns = [...new Set(granted(kind))].filter((names) => !may(kind, names));
  if (patterns.length === 0) return null;
  const listed = kind === "pools" && (await list("pools", {}, 100)).items.map((pool) => String(pool.name));
  const names = (listed || patterns).filter((name) => !may(kind, name));
  const open = () => openByName(kind, `Open a ${KINDS[kind].one}`, "Name");
  return card(
    { title: "Open to this token", tools: names.some((name) => name.endsWith("*")) && button("Open by name", open) },
    table(names, (name) => name, [["Name", (name) => (name.endsWith("*") ? name : link(kind, name))]]),
  );
}

/** @type {import("../route.js").Page} */
export async function linesPage({ section, query }) {
  const manages = granted(section, "manage").length > 0 || granted(section).length === 0;
  return [
    heading({ title: KINDS[section].title }),
    await Promise.all([
      manages && managed(section, query),
      usable(section),
      manages && section === "mailboxes" && prefixes(),
    ]),
  ];
}
