// What a search has found.

import { list } from "../api.js";
import { counted, words } from "../format.js";
import { icon } from "../parts/icons.js";
import { card, empty, heading } from "../parts/layout.js";
import { pager, table } from "../parts/table.js";
import { badge, link } from "../parts/values.js";
import { address } from "../route.js";
import { h } from "../view.js";
import { stateBadge } from "./document.js";

/** @typedef {import("../types.js").Found} Found */

/** The section of each kind of thing, and its page. @type {Record<string, [string, (found: Found) => string]>} */
const PLACES = {
  queue: ["queues", ({ text }) => address("queues", text)],
  job: ["queues", ({ id }) => address("jobs", id)],
  group: ["queues", ({ text, within }) => address("queues", within, { group: text })],
  mailbox: ["mailboxes", ({ text }) => address("mailboxes", text)],
  message: ["mailboxes", ({ id }) => address("messages", id)],
  pool: ["pools", ({ text }) => address("pools", text)],
  resource: ["pools", ({ text, within }) => address("pools", within, { resource: text, state: "all" })],
  ticket: ["pools", ({ id }) => address("tickets", id)],
  user: ["pools", ({ text, within }) => address("pools", within, { user: text, state: "all" })],
  schedule: ["schedules", ({ text }) => address("schedules", text)],
  document: ["documents", ({ id }) => address("documents", id)],
  document_group: ["documents", ({ text }) => address("documents", "", { group: text })],
  document_owner: ["documents", ({ text }) => address("documents", "", { owner: text })],
  token: ["tokens", ({ id }) => address("tokens", id)],
};

/** @type {import("../parts/table.js").Column<Found>[]} */
const COLUMNS = [
  ["Match", (found) => h("a", { href: PLACES[found.kind][1](found), dir: "auto" }, found.text)],
  ["Kind", ({ kind }) => h("span", { class: "named muted" }, icon(PLACES[kind][0]), words(kind))],
  ["In", ({ kind, within }) => within && (PLACES[kind][0] === "documents" ? within : link(PLACES[kind][0], within))],
  [
    "State",
    ({ kind, state, count }) =>
      state
        ? kind === "document"
          ? stateBadge({ state })
          : badge(state)
        : count != null && counted(count, { group: "job", user: "ticket" }[kind] ?? "document"),
    "wide",
  ],
];

/** @type {import("../route.js").Page} */
export async function searchPage({ query: { text, cursor } }) {
  const { items, next } = text ? await list("search", { text, cursor, limit: null }, 50) : { items: [], next: null };
  // A queue or group is more often meant than one of its jobs.
  items.sort((one, other) => Number("id" in one) - Number("id" in other));
  const how = "Type an id, any part of a name, or the start of a key, group or user. Case matters, except in names.";
  const title = !text ? "What are you looking for?" : next ? "Nothing found so far" : "Nothing found";
  const key = (/** @type {Found} */ found) => JSON.stringify([found.kind, found.within, found.id, found.text]);
  return [
    heading({ title: "Search" }),
    card({}, items.length > 0 ? table(items, key, COLUMNS) : empty(title, how), pager(next)),
  ];
}
