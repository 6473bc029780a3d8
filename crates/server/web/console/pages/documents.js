// The list of documents, and how their conversion is going.

import { pauseButton } from "../actions.js";
import { get, list } from "../api.js";
import { bytes } from "../format.js";
import { KINDS } from "../kinds.js";
import { monitored } from "../parts/history.js";
import { card, empty, heading } from "../parts/layout.js";
import { filters, pager, table, tabs } from "../parts/table.js";
import { badge, cause, oldestNotice, when } from "../parts/values.js";
import { address, changed } from "../route.js";
import { may } from "../session.js";
import { settingsCard } from "../settings.js";
import { h } from "../view.js";
import { documentActions, stateBadge } from "./document.js";

const SETTINGS = "settings/documents";

/** @type {import("../parts/table.js").Column<import("../types.js").Upload>[]} */
const COLUMNS = [
  ["Name", ({ id, name }) => h("a", { href: address("documents", id), dir: "auto" }, name)],
  ["State", stateBadge],
  ["Group", ({ group }) => h("a", { class: "plain", href: changed({ group }) }, group)],
  ["Owner", ({ owner }) => owner && h("a", { class: "plain", href: changed({ owner }) }, owner)],
  ["Size", ({ size }) => bytes(size), "number"],
  ["Pages", ({ pages }) => pages, "number"],
  ["Uploaded", ({ uploaded_at }) => when(uploaded_at)],
  [
    "Why",
    ({ waiting_for, error }) => cause(waiting_for) || (error && h("span", { class: "bad" }, error.detail)),
    "wide",
  ],
  ["Actions", documentActions, "tools"],
];

/** @type {import("../route.js").Page} */
export async function documentsPage({ query: { state = "", group, owner, key, cursor } }) {
  const manages = may("documents", "*");
  const [settings, watched, { items, next }] = await Promise.all([
    manages && get(SETTINGS),
    manages ? monitored("documents") : null,
    list("documents", { state, group, owner, key, cursor, newest_first: state !== "queued" }),
  ]);
  const { about, command } = KINDS.documents;
  const none =
    state || group || owner || key || cursor ? empty("None matches") : empty("No documents yet", about, command);
  return [
    heading({
      title: "Documents",
      beside: settings?.paused && badge("paused"),
      tools: settings && pauseButton(SETTINGS, "conversions", settings.paused),
    }),
    oldestNotice("document", watched?.standing),
    (items.length > 0 || state) && watched?.history,
    card(
      {
        lead: tabs("state", ["", "queued", "converting", "ready", "failed"], settings?.counts),
        tools: filters({ group: "Group", owner: "Owner", key: "Key" }),
      },
      items.length > 0 ? table(items, ({ id }) => id, COLUMNS) : none,
      pager(next),
    ),
    settings && settingsCard("documents", SETTINGS, settings, true),
  ];
}
