// Every part of the console: its pages, its place in the menu, and who sees it there.

import { documentPage } from "./pages/document.js";
import { documentsPage } from "./pages/documents.js";
import { jobPage } from "./pages/job.js";
import { linesPage } from "./pages/lines.js";
import { mailboxPage } from "./pages/mailbox.js";
import { messagePage } from "./pages/message.js";
import { namespacesPage } from "./pages/namespaces.js";
import { nodesPage } from "./pages/nodes.js";
import { overviewPage } from "./pages/overview.js";
import { poolPage } from "./pages/pool.js";
import { queuePage } from "./pages/queue.js";
import { schedulePage } from "./pages/schedule.js";
import { schedulesPage } from "./pages/schedules.js";
import { searchPage } from "./pages/search.js";
import { ticketPage } from "./pages/ticket.js";
import { tokensPage } from "./pages/tokens.js";
import { granted, has, isAdminToken } from "./session.js";

/**
 * @typedef {object} Section
 * @property {import("./route.js").Page} [all] The page without a name.
 * @property {import("./route.js").Page} [one] The page of one thing.
 * @property {string} [label] Its entry in the menu, which it has if `isShown`.
 * @property {() => boolean} [isShown]
 * @property {string} [under] The entry that it belongs to, if it has none.
 */

/** @param {string[]} nouns */
function hasAny(...nouns) {
  return () => nouns.some((noun) => granted(noun).length > 0);
}

/** @type {Map<string, Section>} */
export const SECTIONS = new Map([
  ["", { label: "Overview", all: overviewPage, isShown: () => true }],
  ["queues", { label: "Queues", all: linesPage, one: queuePage, isShown: hasAny("queues") }],
  ["mailboxes", { label: "Mailboxes", all: linesPage, one: mailboxPage, isShown: hasAny("mailboxes") }],
  ["pools", { label: "Pools", all: linesPage, one: poolPage, isShown: hasAny("pools") }],
  ["schedules", { label: "Schedules", all: schedulesPage, one: schedulePage, isShown: hasAny("schedules") }],
  [
    "documents",
    { label: "Documents", all: documentsPage, one: documentPage, isShown: hasAny("documents", "document") },
  ],
  ["tokens", { label: "Tokens", all: tokensPage, one: tokensPage, isShown: () => has("tokens:issue") }],
  ["namespaces", { label: "Namespaces", all: namespacesPage, isShown: isAdminToken }],
  ["nodes", { label: "Nodes", all: nodesPage, isShown: isAdminToken }],
  ["jobs", { one: jobPage, under: "queues" }],
  ["messages", { one: messagePage, under: "mailboxes" }],
  ["tickets", { one: ticketPage, under: "pools" }],
  ["search", { all: searchPage }],
]);
