// Namespaces, for the admin token.

import { deleteButton } from "../actions.js";
import { call, list, path } from "../api.js";
import { askFor } from "../parts/dialogs.js";
import { button, card, heading } from "../parts/layout.js";
import { pager, table } from "../parts/table.js";
import { badge, count } from "../parts/values.js";
import { enterNamespace, me } from "../session.js";
import { h } from "../view.js";

function create() {
  askFor({
    title: "Make a namespace",
    text: "A namespace shares nothing with the others, not even tokens.",
    fields: [{ name: "name", label: "Name" }],
    verb: "Make it",
    async act({ name }) {
      if (!name) throw new Error("Give it a name");
      return `Made namespace ${(await call("PUT", path`namespaces/${name}`)).name}`;
    },
  });
}

/** @param {{name: string, records: number, owner?: ?string}} namespace */
const actions = ({ name }) => [
  name !== me.namespace && button("Open", () => enterNamespace(name)),
  name !== "default" &&
    deleteButton("namespaces", "namespace", name, "Everything in it goes too, with its tokens and documents."),
];

/** @type {import("../route.js").Page} */
export async function namespacesPage({ query: { cursor } }) {
  const { items, next } = await list("namespaces", { cursor }, 50);
  const rows = table(items, ({ name }) => name, [
    [
      "Name",
      ({ name }) =>
        h("span", { class: "named" }, h("b", {}, name), name === me.namespace && badge("active", "on screen")),
    ],
    ["Records", ({ records }) => count(records), "number"],
    [items.some(({ owner }) => owner) ? "Node" : "", ({ owner }) => owner, "wide"],
    ["Actions", actions, "tools"],
  ]);
  return [
    heading({ title: "Namespaces", tools: button("Make a namespace", create, "primary") }),
    card({}, rows, pager(next)),
  ];
}
