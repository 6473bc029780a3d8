// One mailbox, with its messages.

import { deleteButton, messageActions } from "../actions.js";
import { get, list, path } from "../api.js";
import { quoted, relative } from "../format.js";
import { monitored } from "../parts/history.js";
import { card, empty, heading } from "../parts/layout.js";
import { pager, table, tabs } from "../parts/table.js";
import { badge, cause, idLink, oldestNotice, when } from "../parts/values.js";
import { may } from "../session.js";
import { settingsCard } from "../settings.js";
import { h } from "../view.js";

const STATES = ["", "queued", "delivered", "acked", "failed", "expired", "replaced", "cancelled"];

/** @type {import("../parts/table.js").Column<import("../types.js").Message>[]} */
const COLUMNS = [
  ["Message", (message) => idLink("messages", message.id)],
  ["State", (message) => badge(message.state)],
  ["Key", (message) => message.key],
  ["Deliveries", (message) => message.deliveries, "number"],
  ["Sent", (message) => when(message.sent_at)],
  ["Expires", (message) => !message.ended_at && when(message.expires_at)],
  ["Waiting for", (message) => cause(message.waiting_for), "wide"],
  ["Actions", messageActions, "tools"],
];

/** @param {string} prefix with its `*` */
async function prefixSettings(prefix) {
  const target = path`mailboxes/${prefix}`;
  return [
    heading({ title: prefix, trail: [["Mailboxes", "#/mailboxes"]] }),
    h(
      "p",
      { class: "muted" },
      "These hold for every mailbox with this prefix, unless it or a longer prefix sets its own.",
    ),
    settingsCard("mailboxes", target, await get(target), true),
  ];
}

/** @type {import("../route.js").Page} */
export async function mailboxPage({ name, query: { state = "", cursor } }) {
  if (name.endsWith("*")) return prefixSettings(name);
  const [target, manages] = [path`mailboxes/${name}`, may("mailboxes", name)];
  const newest_first = state !== "queued" && state !== "delivered";
  const [mailbox, watched, messages] = await Promise.all([
    get(target),
    manages ? monitored("mailboxes", name) : null,
    may("mailboxes", name, "send") && list("messages", { mailbox: name, state, cursor, newest_first }),
  ]);
  const seen =
    !mailbox.online && mailbox.last_seen && h("span", { class: "muted" }, `last seen ${relative(mailbox.last_seen)}`);
  const none =
    state || cursor
      ? empty("No message matches")
      : empty("No messages", "This sends one:", `anteroom send ${quoted(name)} '{"light": "off"}'`);
  return [
    heading({
      title: name,
      trail: [["Mailboxes", "#/mailboxes"]],
      beside: [badge(mailbox.online ? "online" : "offline"), seen],
      tools: manages && deleteButton("mailboxes", "mailbox", name, "Its messages and its own settings go with it."),
    }),
    oldestNotice("message", watched?.standing),
    watched?.history,
    messages
      ? card(
          { lead: tabs("state", STATES, watched?.standing?.counts) },
          messages.items.length > 0 ? table(messages.items, (message) => message.id, COLUMNS) : none,
          pager(messages.next),
        )
      : card({}, empty(`Its depth is ${mailbox.depth}`, "This token cannot list the messages.")),
    settingsCard("mailboxes", target, mailbox, manages),
  ];
}
