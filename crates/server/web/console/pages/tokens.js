// Tokens: issuing, changing and revoking them.

import { call, get, list, path } from "../api.js";
import { askFirst, askFor, reveal } from "../parts/dialogs.js";
import { button, card, empty, heading } from "../parts/layout.js";
import { pager, table } from "../parts/table.js";
import { badge, chips, idLink, when } from "../parts/values.js";
import { me } from "../session.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Token} Token */

const GRANTS = {
  name: "grants",
  label: "Grants",
  type: "lines",
  help: "One to a line, such as queues/emails:put, pools/lab:join, metrics or admin",
};

/** @param {string} text */
const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function issue() {
  askFor({
    title: "Issue a token",
    fields: [
      { name: "user", label: "User", help: "Owns what the token puts, sends and joins" },
      GRANTS,
      { name: "expires_in", label: "Expires in", help: "Such as 90d. Empty: it lives as long as yours" },
    ],
    verb: "Issue",
    async act({ user, grants, expires_in }) {
      const made = await call("POST", "tokens", {
        user: user || null,
        grants: lines(grants),
        expires_in: expires_in || null,
      });
      reveal(`The token of ${made.user}`, made.token);
      return "Issued the token";
    },
  });
}

/** @param {Token} token */
function actions({ id, user, grants }) {
  const edit = () =>
    askFor({
      title: `Edit the grants of ${user}`,
      fields: [{ ...GRANTS, value: grants.join("\n") }],
      verb: "Save",
      act: (given) => call("PUT", path`tokens/${id}`, { grants: lines(given.grants) }).then(() => "Saved the grants"),
    });
  const revoke = () =>
    askFirst({
      title: `Revoke the token of ${user}?`,
      text: `It stops working at once, and its open requests end.${id === me.token ? " You are signed in with it." : ""}`,
      fields: [{ name: "issued", label: "The tokens that it issued", choices: ["are revoked too", "live on"] }],
      verb: "Revoke the token",
      async act({ issued }) {
        await call("DELETE", path`tokens/${id}?keep_issued=${String(issued === "live on")}`);
        if (location.hash.includes(id)) location.assign("#/tokens");
        return `Revoked the token of ${user}`;
      },
    });
  return [button("Edit", edit), button("Revoke", revoke, "danger")];
}

/** @type {import("../parts/table.js").Column<Token>[]} */
const COLUMNS = [
  [
    "User",
    ({ id, user }) => h("span", { class: "named" }, h("b", {}, user), id === me.token && badge("active", "you")),
  ],
  ["Id", ({ id }) => idLink("tokens", id)],
  ["Grants", ({ grants }) => chips(grants), "wide"],
  ["Issued", ({ created_at }) => when(created_at)],
  ["By", ({ issued_by }) => (issued_by ? idLink("tokens", issued_by) : "admin")],
  ["Expires", ({ expires_at }) => when(expires_at) ?? "never"],
  ["Actions", actions, "tools"],
];

/** @type {import("../route.js").Page} */
export async function tokensPage({ name: id, query: { cursor } }) {
  const { items, next } = id
    ? { items: [await get(path`tokens/${id}`)], next: null }
    : await list("tokens", { cursor }, 50);
  const about = "Give each program and person a token with only the grants that it needs.";
  const none = empty("No tokens yet", about, "anteroom token create --user web --grant queues/emails:put");
  return [
    id
      ? heading({ title: `Token ${id}`, trail: [["Tokens", "#/tokens"]] })
      : heading({ title: "Tokens", tools: button("Issue a token", issue, "primary") }),
    card({}, items.length > 0 ? table(items, (token) => token.id, COLUMNS) : none, pager(next)),
  ];
}
