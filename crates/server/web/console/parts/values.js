// How states, times, links and the causes of waits look.

import { moment, now, number, relative, since, words } from "../format.js";
import { address } from "../route.js";
import { h } from "../view.js";
import { notice } from "./layout.js";

/** @typedef {import("../types.js").WaitingFor} WaitingFor */

const TONES = {
  good: ["done", "acked", "online", "free", "released", "serving"],
  calm: ["running", "delivered", "holding", "taken", "active", "fired", "converting"],
  urgent: ["ready", "queued", "waiting", "offered", "paused", "cleaning", "stopping"],
  bad: ["dead", "failed", "expired", "disabled", "lost", "missed", "wait_timeout", "silent"],
};

/** The causes that somebody has to act on. */
const STUCK = ["no_worker", "paused", "reader_offline", "nothing_fits"];
/** In a line that keeps up, a notice of shorter waits would come and go all the time. */
const BRIEF_WAIT_MS = 10_000;

/** @param {string} state @param {string} label */
export function badge(state, label = state) {
  const tone = Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "plain";
  return h("span", { class: `badge ${tone}` }, words(label));
}

/** @param {string} section @param {string} name @param {import("../api.js").Query} [query] */
export const link = (section, name, query) => h("a", { href: address(section, name, query), dir: "auto" }, name);

/** @param {string} section @param {string} id */
export const idLink = (section, id) => h("a", { class: "id", href: address(section, id) }, id);

/** @param {?string} [time] */
export const when = (time) => time && h("time", { datetime: time, title: moment(time) }, relative(time));

/** @param {?string} [time] */
export const exactly = (time) => time && [moment(time), " ", h("small", { class: "muted" }, relative(time))];

/** A count in a table, where zeros should not catch the eye. @param {number} value */
export const count = (value, tone = "") => h("span", { class: value === 0 ? "zero" : tone }, number(value));

/** @param {string[]} texts */
export const chips = (texts) =>
  texts.length > 0 &&
  h(
    "span",
    { class: "chips" },
    texts.map((text) => h("code", { dir: "auto" }, text)),
  );

/** @param {Record<string, string>} labels */
export const labelChips = (labels) => chips(Object.entries(labels).map((pair) => pair.join("=")));

/** @param {import("../types.js").Target} [target] */
export const targetLink = (target) =>
  target &&
  (target.queue ? ["queue ", link("queues", target.queue)] : ["mailbox ", link("mailboxes", target.mailbox ?? "")]);

/** @param {import("../types.js").Source} [source] */
export const sourceLink = (source) =>
  source?.schedule && ["step ", source.step, " of ", link("schedules", source.schedule)];

/**
 * A sentence of the server's, with its times in the reader's zone and a link to what it is behind.
 * @param {{code: string, sentence: string, behind?: string}} cause
 */
export function sentence({ code, sentence, behind }) {
  // A worker's error is shown as it came.
  const [own, ...error] = sentence.split(/( The error was: )/);
  const pieces = own.split(/(`[^`]+`|\d{4}-\d\d-\d\dT[\d:.]+Z|\b[0-9a-z]{11}\b)/).map((piece, place) => {
    if (place % 2 === 0) return piece;
    if (piece.startsWith("`")) return h("code", {}, piece.slice(1, -1));
    if (piece === behind) return idLink(code === "earlier_message" ? "messages" : "jobs", piece);
    return piece.endsWith("Z") && Date.parse(piece) ? h("time", { datetime: piece }, moment(piece)) : piece;
  });
  return [...pieces, ...error];
}

/** Why something waits, in a table. @param {?WaitingFor} [waitingFor] */
export const cause = (waitingFor) =>
  waitingFor && h("span", { class: STUCK.includes(waitingFor.code) ? "cause urgent" : "cause" }, sentence(waitingFor));

/** Why something waits, at the top of its page. @param {string} title @param {?WaitingFor} [waitingFor] */
export const causeNotice = (title, waitingFor) =>
  waitingFor &&
  notice(
    STUCK.includes(waitingFor.code) ? "urgent" : "calm",
    h("h2", {}, title, h("code", {}, waitingFor.code)),
    h("p", {}, sentence(waitingFor)),
  );

/** The same for the oldest item of a line. @param {string} item @param {import("../types.js").Standing} [standing] */
export function oldestNotice(item, standing) {
  const { waiting_since, waiting_for } = standing ?? {};
  if (!waiting_since || !waiting_for) return null;
  const isWorthNotice = STUCK.includes(waiting_for.code) || now() - Date.parse(waiting_since) > BRIEF_WAIT_MS;
  return isWorthNotice ? causeNotice(`The oldest ${item} has waited ${since(waiting_since)}`, waiting_for) : null;
}
