// What needs attention, and how the last hour went.

import { get, list } from "../api.js";
import { compact, counted, number, since, words } from "../format.js";
import { KINDS } from "../kinds.js";
import { RATE_SAMPLES, charts, perMinute } from "../parts/history.js";
import { icon } from "../parts/icons.js";
import { card, command, empty, heading } from "../parts/layout.js";
import { chips, sentence } from "../parts/values.js";
import { address, changed } from "../route.js";
import { granted, may, me } from "../session.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Standing & {kind: string}} Line */

/** The most pressing first. */
const CONCERNS = ["stalled", "failing", "nearly_full", "long_wait", "given_up", "out_of_service"];
const FIRST_ROWS = 6;
const MOST_PER_KIND = 50;

/** @param {Line} line */
const urgency = (line) => Math.min(...line.concerns.map(({ code }) => CONCERNS.indexOf(code)));

/** @param {Line} line */
function attentionRow(line) {
  const { kind, name, concerns, counts, waiting_since } = line;
  const { one, waitingStates, givenUpState } = KINDS[kind];
  const isWaiting = ["stalled", "long_wait"].includes(concerns[0].code);
  const waiting = waitingStates.reduce((sum, state) => sum + counts[state], 0);
  const href = address(kind, kind === "documents" ? "" : name, {
    state: concerns[0].code === "given_up" && givenUpState,
  });
  return h(
    "li",
    { "data-key": `${kind}/${name}` },
    h("span", { class: `mark ${isWaiting ? "urgent" : "bad"}` }, icon(kind)),
    h(
      "p",
      {},
      h("a", { href, dir: "auto" }, kind === "documents" ? "Conversions" : name),
      h("small", { class: "muted" }, words(one)),
    ),
    h(
      "p",
      { class: "why" },
      concerns.map((concern) => [...sentence({ ...line.waiting_for, ...concern }), " "]),
    ),
    isWaiting &&
      waiting_since &&
      h(
        "p",
        { class: "extent" },
        h("b", {}, `${number(waiting)} waiting`),
        h("small", { class: "muted" }, `for up to ${since(waiting_since)}`),
      ),
  );
}

/** @param {string[]} kinds @param {boolean} showsAll */
async function attention(kinds, showsAll) {
  const pages = await Promise.all(kinds.map((kind) => list("overview", { kind, attention: true }, MOST_PER_KIND)));
  /** @type {Line[]} */
  const lines = pages.flatMap(({ items }, place) => items.map((line) => ({ ...line, kind: kinds[place] })));
  lines.sort((one, other) => urgency(one) - urgency(other));
  const unfinished = kinds.filter((_, place) => pages[place].next);
  const more = [
    lines.length > FIRST_ROWS &&
      h(
        "a",
        { class: "button", href: changed({ all: !showsAll }) },
        showsAll ? "Show fewer" : `Show all ${lines.length}`,
      ),
    ...unfinished.map((kind) =>
      h("a", { class: "button", href: address(kind, "", { show: "attention" }) }, `Look through more ${kind}`),
    ),
  ];
  const allWell = unfinished.length > 0 ? "Nothing so far needs attention." : "Nothing needs attention.";
  return card(
    {
      title: "Needs attention",
      lead: lines.length > 0 && h("span", { class: "badge urgent" }, lines.length, unfinished.length > 0 && "+"),
      tools: more,
    },
    lines.length === 0
      ? h("p", { class: "all-well" }, h("span", { class: "mark good" }, icon("well")), allWell)
      : h("ul", { class: "attention" }, lines.slice(0, showsAll ? undefined : FIRST_ROWS).map(attentionRow)),
  );
}

/** Found once, so that the charts do not change their subject under the reader. @type {Promise<string> | undefined} */
let usualKind;

/** @param {string[]} kinds */
async function firstInUse(kinds) {
  const pages = await Promise.all(kinds.map((kind) => get(kind, { limit: 1 }).catch(() => null)));
  return kinds.find((_, place) => pages[place]?.items.length > 0) ?? kinds[0];
}

/** @param {string[]} kinds @param {string} [wanted] */
async function lastHour(kinds, wanted) {
  const chosen = kinds.find((kind) => kind === wanted) ?? (await (usualKind ??= firstInUse(kinds)));
  /** @type {import("../types.js").Samples[]} */
  const histories = await Promise.all(
    kinds.map((kind) => get("samples", { kind, limit: kind !== chosen && RATE_SAMPLES })),
  );
  const tiles = kinds.map((kind, place) => {
    const [{ items, words }, history] = [KINDS[kind], histories[place]];
    const { waiting, active } = history.samples[history.samples.length - 1];
    const rate = perMinute(history, "succeeded").at(-1) ?? 0;
    return h(
      "a",
      { href: changed({ kind }), "aria-current": kind === chosen && "true" },
      h("span", {}, icon(kind), items),
      h("p", {}, h("b", {}, compact(waiting)), " waiting"),
      h("small", {}, `${compact(active)} ${words.active} · ${compact(rate)} ${words.succeeded} a minute`.toLowerCase()),
    );
  });
  const choice = h("nav", { class: "tiles", "aria-label": "Charts of" }, tiles);
  return h(
    "section",
    { class: "card", "data-key": "history", "aria-label": "The last hour" },
    choice,
    charts(chosen, histories[kinds.indexOf(chosen)]),
  );
}

/** @param {string[]} kinds */
async function firstSteps(kinds) {
  const nouns = granted("schedules").length > 0 ? [...kinds, "schedules"] : kinds;
  const pages = await Promise.all(nouns.map((noun) => get(noun, { limit: 1 })));
  const step = (/** @type {string} */ kind) =>
    h(
      "li",
      {},
      h("h3", {}, icon(kind), KINDS[kind].title),
      h("p", { class: "muted" }, KINDS[kind].about),
      command(KINDS[kind].command),
    );
  return (
    pages.every(({ items }) => items.length === 0) &&
    card({ title: "Nothing waits here yet" }, h("ul", { class: "steps" }, kinds.map(step)))
  );
}

/** @type {import("../route.js").Page} */
export async function overviewPage({ query }) {
  const whole = Object.keys(KINDS).filter((kind) => may(kind, "*"));
  // Documents are converted in one line for all groups.
  const managed = Object.keys(KINDS).filter((kind) =>
    kind === "documents" ? may(kind, "*") : granted(kind, "manage").length > 0,
  );
  const [start, concerns, history] = await Promise.all([
    whole.length > 0 && firstSteps(managed),
    managed.length > 0 && attention(managed, Boolean(query.all)),
    whole.length > 0 && lastHour(whole, query.kind),
  ]);
  const own =
    !me.grants.includes("admin") &&
    card(
      { title: `This token has ${counted(me.grants.length, "grant")}` },
      me.grants.length > 0 ? h("p", { class: "padded" }, chips(me.grants)) : empty("It opens nothing"),
    );
  return [heading({ title: "Overview" }), start || [concerns, history], own];
}
