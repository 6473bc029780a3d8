// One pool: who holds what, how each resource was used, and who waits.

import { deleteButton, ticketActions } from "../actions.js";
import { call, download, get, list, path, withQuery } from "../api.js";
import { moment, now, quoted, since } from "../format.js";
import { perform } from "../parts/dialogs.js";
import { monitored } from "../parts/history.js";
import { button, card, empty, heading } from "../parts/layout.js";
import { filters, pager, table, tabs } from "../parts/table.js";
import { timeAxis, timeline } from "../parts/timeline.js";
import { badge, cause, chips, idLink, labelChips, oldestNotice, when } from "../parts/values.js";
import { address, changed } from "../route.js";
import { may } from "../session.js";
import { settingsCard } from "../settings.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Resource} Resource */
/** @typedef {import("../types.js").ResourceUsage} ResourceUsage */

const STATES = ["waiting", "offered", "holding", "ended", "all"];
/** @type {Record<string, number>} */
const PERIODS = { hour: 3_600_000, day: 86_400_000, week: 604_800_000 };

/** @param {import("../types.js").Ticket} ticket */
const heldTime = ({ started_at, ended_at }) =>
  started_at && `${moment(started_at)} to ${ended_at ? moment(ended_at) : "now"}`;

/** @param {string} state @returns {import("../parts/table.js").Column<import("../types.js").Ticket>[]} */
const ticketColumns = (state) => [
  ["Ticket", (ticket) => idLink("tickets", ticket.id)],
  ["User", ({ user }) => user && h("a", { class: "plain", href: changed({ user, state: "all" }) }, user)],
  ["State", (ticket) => badge(ticket.reason ?? ticket.state)],
  ["Resources", (ticket) => chips(ticket.resources.map(({ name }) => name)) || labelChips(ticket.labels)],
  ["Joined", (ticket) => when(ticket.joined_at)],
  state === "holding" || state === "ended" || state === "all"
    ? ["Held", heldTime, "wide"]
    : ["Waiting for", (ticket) => cause(ticket.waiting_for), "wide"],
  ["Actions", ticketActions, "tools"],
];

/** @param {string} pool @param {ResourceUsage[]} usages @param {number} from @param {number} to */
function managerColumns(pool, usages, from, to) {
  const byName = new Map(usages.map((usage) => [usage.name, usage]));
  const hold = (/** @type {Resource} */ resource) =>
    byName.get(resource.name)?.holds.find((visit) => visit.ticket === resource.ticket);
  const holder = (/** @type {Resource} */ resource) => {
    const visit = hold(resource);
    if (resource.job) return ["job ", idLink("jobs", resource.job)];
    if (!resource.ticket) return null;
    const link = h(
      "a",
      { href: address("tickets", resource.ticket) },
      visit ? (visit.user ?? visit.ticket) : "on offer",
    );
    return [link, visit && h("small", { class: "muted" }, ` for ${since(visit.started_at)}`)];
  };
  const actions = (/** @type {Resource} */ resource) => {
    const { name, enabled, ticket, removed } = resource;
    const toggle = () =>
      perform(`${enabled ? "Disabled" : "Enabled"} ${name}`, () =>
        call("PUT", path`pools/${pool}/resources/${name}`, { enabled: !enabled }),
      );
    return [
      ticket &&
        ticketActions({ id: ticket, pool, user: hold(resource)?.user, state: hold(resource) ? "holding" : "offered" }),
      !removed && button(enabled ? "Disable" : "Enable", toggle),
    ];
  };
  const use = (/** @type {Resource} */ { name }) =>
    timeline(byName.get(name) ?? { name, holds: [], is_partial: false }, from, to);
  return /** @type {import("../parts/table.js").Column<Resource>[]} */ ([
    ["Held by", holder],
    ["Use", use, "wide", timeAxis(from, to)],
    ["Actions", actions, "tools"],
  ]);
}

/** @param {string} pool @param {Resource[]} resources @param {string} period */
async function resourcesCard(pool, resources, period) {
  const from = now() - (PERIODS[period] ?? PERIODS.hour);
  const usage = may("pools", pool) && (await get(path`pools/${pool}/usage`, { since: new Date(from).toISOString() }));
  const leaving = (/** @type {Resource} */ { state, enabled, removed }) =>
    removed ? "removed" : !enabled && state !== "disabled" && "disabled";
  /** @type {import("../parts/table.js").Column<Resource>[]} */
  const columns = [
    ["Resource", ({ name }) => h("a", { href: changed({ resource: name, state: "all" }) }, name)],
    [
      "State",
      (resource) => [
        badge(resource.state),
        leaving(resource) && h("small", { class: "muted" }, ` then ${leaving(resource)}`),
      ],
    ],
    ["Labels", (resource) => labelChips(resource.labels)],
    ...(usage ? managerColumns(pool, usage.resources, from, Date.parse(usage.as_of)) : []),
  ];
  return card(
    { title: "Resources", tools: usage && tabs("period", Object.keys(PERIODS)) },
    resources.length > 0
      ? table(resources, (resource) => resource.name, columns)
      : empty("No resources", "This adds one:", `anteroom pool resource ${quoted(pool)} scope-1`),
  );
}

/** @type {import("../route.js").Page} */
export async function poolPage({ name, query: { state = "waiting", user, resource, cursor, period = "hour" } }) {
  const [target, manages] = [path`pools/${name}`, may("pools", name)];
  const filter = { state: state !== "all" && state, user, resource };
  const [pool, watched, { items, next }] = await Promise.all([
    get(target),
    manages ? monitored("pools", name) : null,
    list(`${target}/tickets`, { ...filter, cursor, newest_first: state === "ended" || state === "all" }),
  ]);
  if (state === "waiting") items.sort((one, other) => one.ahead - other.ahead);
  const save = () =>
    perform("Saved the tickets", () => download(withQuery(`${target}/tickets`, filter), `${name}.csv`, "text/csv"));
  const join = `anteroom hold ${quoted(name)} -- ./your-program`;
  const none =
    state !== "waiting" || user || resource || cursor
      ? empty("No ticket matches")
      : empty("Nobody is waiting", "This joins the line:", join);
  return [
    heading({
      title: name,
      trail: [["Pools", "#/pools"]],
      tools: manages && deleteButton("pools", "pool", name, "Every hold ends, and its line and history go with it."),
    }),
    oldestNotice("ticket", watched?.standing),
    await resourcesCard(name, pool.resources, period),
    card(
      {
        lead: tabs("state", STATES, watched?.standing?.counts),
        tools: [
          filters(manages ? { user: "User", resource: "Resource" } : { resource: "Resource" }),
          button("Save as CSV", save),
        ],
      },
      items.length > 0 ? table(items, (ticket) => ticket.id, ticketColumns(state)) : none,
      pager(next),
    ),
    watched?.history,
    settingsCard("pools", target, pool, manages),
  ];
}
