// The servers that share a database, for the admin token.

import { list } from "../api.js";
import { card, empty, heading } from "../parts/layout.js";
import { pager, table } from "../parts/table.js";
import { badge, count, when } from "../parts/values.js";
import { h } from "../view.js";

/** @type {import("../route.js").Page} */
export async function nodesPage({ query: { cursor } }) {
  const { items, next } = await list("nodes", { cursor }, 50);
  const rows = table(items, ({ id }) => id, [
    [
      "Address",
      ({ address, answered }) =>
        h("span", { class: "named" }, h("b", {}, address), answered && badge("active", "this one")),
    ],
    ["State", ({ state }) => badge(state)],
    ["Namespaces", ({ namespaces }) => count(namespaces), "number"],
    ["Version", ({ version }) => version],
    ["Started", ({ started_at }) => when(started_at), "wide"],
  ]);
  const more = "anteroom serve --database-url postgres://db/anteroom --files s3://bucket";
  const alone =
    items.length === 1 && empty("One node", "Nodes that share a PostgreSQL database take over from each other.", more);
  return [heading({ title: "Nodes" }), card({}, rows, alone, pager(next))];
}
