// The waiting page. `describe` says what it shows for each state of the visit, and `draw` puts that in place.

import { byId, show, tokenFromLink } from "../dom.js";
import { clockTime, speak } from "../language.js";
import { Visit } from "../pools.js";
import * as alerts from "./alerts.js";
import { dictionaries } from "./words.js";

/**
 * @typedef {object} Scene
 * @property {"calm" | "good" | "urgent" | "bad"} mood An urgent one calls the person.
 * @property {string} heading
 * @property {string} [detail]
 * @property {string} [advice]
 * @property {keyof typeof GLYPHS} [glyph]
 * @property {number} [ahead]
 * @property {string} [deadline] What to count down to.
 * @property {string} [confirm] The labels of the buttons that are shown.
 * @property {string} [join]
 * @property {[label: string, warning: string]} [leave]
 */

const GLYPHS = {
  dots: "M5 12h.01M12 12h.01M19 12h.01",
  tick: "M4.5 12.5l5 5 10-11",
  exit: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  warning: "M12 4v10m0 5.5h.01",
};
/** As many as fit on a narrow phone. */
const MOST_FIGURES = 4;
/** A longer time left is shown as a time of day, and alarms nobody. */
const NEARLY_UP_MS = 5 * 60_000;
/** A resource's link may open a program, as `vnc:` does, but may not run in this page. */
const UNSAFE_LINK = /^(javascript|data|blob|vbscript):/;

const pool = decodeURIComponent(location.pathname.split("/").pop() ?? "");
const token = tokenFromLink();
const wanted = new URLSearchParams(location.search).getAll("label").map((label) => label.split(/=(.*)/, 2));
const visit = token ? new Visit({ pool, token, request: { labels: Object.fromEntries(wanted) } }) : null;
const words = speak(dictionaries, byId("language"), draw);
const parting = /** @type {HTMLDialogElement} */ (byId("parting"));

/** What the person was last called about, and how long they had then. */
let calling = { about: "", span: 0 };
let lastState = "";
let isBusy = false;

/** @returns {Scene} */
function describe() {
  const say = words();
  const problem = visit ? visit.problem : { code: "no_token", detail: "", status: 0 };
  if (problem) {
    const [heading, detail] = say.problems[problem.code] ?? [say.refused, problem.detail];
    if (problem.status === 429) return { mood: "calm", glyph: "dots", heading, detail };
    return { mood: "bad", glyph: "warning", heading, detail, join: problem.status > 403 ? say.retry : undefined };
  }
  const ticket = visit?.ticket;
  if (!ticket) return { mood: "calm", glyph: "dots", heading: say.connecting };

  const names = new Intl.ListFormat(document.documentElement.lang).format(ticket.resources.map(({ name }) => name));
  /** @type {Pick<Scene, "advice" | "leave">} */
  const live = ticket.started_at
    ? { advice: say.holdingAdvice, leave: [say.release, say.releaseDetail] }
    : { advice: say.waitingAdvice, leave: [say.leave, say.leaveDetail] };
  if (ticket.state === "ended") {
    const [heading, detail] = say.reasons[ticket.reason ?? ""];
    return { mood: "calm", glyph: ticket.reason === "released" ? "tick" : "exit", heading, detail, join: say.rejoin };
  }
  if (ticket.nothing_fits) {
    return { ...live, mood: "calm", glyph: "warning", heading: say.nothingFits, detail: say.nothingFitsDetail };
  }
  if (ticket.state === "waiting") {
    const [ahead, start] = [ticket.ahead ?? 0, ticket.estimated_start];
    const detail = start ? say.estimate(Math.round(visit.timeUntil(start) / 60_000)) : say.noEstimate;
    return { ...live, mood: "calm", ahead, heading: say.ahead(ahead), detail };
  }
  const { confirm_by: confirmBy, ends_at: endsAt } = ticket;
  if (confirmBy && !(endsAt && endsAt <= confirmBy)) {
    const question =
      ticket.state === "offered"
        ? { heading: say.offer, detail: say.offerDetail(names), confirm: say.take, advice: undefined }
        : { heading: say.prompt, detail: say.promptDetail(names), confirm: say.here };
    return { ...live, ...question, mood: "urgent", deadline: confirmBy };
  }
  if (endsAt && visit.timeUntil(endsAt) <= NEARLY_UP_MS) {
    return { ...live, mood: "urgent", deadline: endsAt, heading: say.notice, detail: say.noticeDetail };
  }
  return { ...live, mood: "good", glyph: "tick", heading: say.holding(names), detail: say.holdingDetail };
}

function draw() {
  const scene = describe();
  const ticket = visit?.problem ? null : visit?.ticket;
  const focused = document.activeElement;
  document.body.dataset.mood = scene.mood;
  document.title = `${scene.mood === "urgent" ? "🔔 " : ""}${scene.heading} · ${pool}`;
  const texts = {
    pool,
    user: visit?.ticket?.user,
    offline: visit?.isOnline === false && words().offline,
    heading: scene.heading,
    detail: scene.detail,
    advice: scene.advice,
    alerts: Boolean(scene.advice) && alerts.areOff() && words().alertsOn,
    confirm: scene.confirm,
    join: scene.join,
    leave: scene.leave?.[0],
    "parting-heading": scene.leave?.[0],
    "parting-detail": scene.leave?.[1],
    go: scene.leave?.[0],
    stay: words().stay,
  };
  for (const [id, text] of Object.entries(texts)) show(byId(id), text);
  for (const id of ["confirm", "join", "leave"]) byId(id).setAttribute("aria-disabled", String(isBusy));
  byId("sign").toggleAttribute("hidden", !scene.glyph);
  if (scene.glyph) byId("glyph").setAttribute("d", GLYPHS[scene.glyph]);
  drawLine(scene.ahead);
  drawLinks(ticket?.resources ?? [], !scene.confirm);
  drawFacts(ticket);

  // What was asked in the dialog no longer applies, and it would hide the news.
  const state = `${ticket?.state} ${scene.mood}`;
  if (state !== lastState) parting.close();
  lastState = state;
  drawCall(scene);
  // A button that has just gone must not leave the keyboard stranded.
  if (focused?.closest("#actions") && (focused.closest("[hidden]") || !focused.isConnected)) {
    /** @type {HTMLElement | null} */ (document.querySelector("#actions .button:not([hidden])"))?.focus();
  }
}

/** @param {number | undefined} ahead */
function drawLine(ahead) {
  byId("line").hidden = ahead === undefined;
  const figures = Math.min(ahead ?? 0, MOST_FIGURES);
  byId("others").hidden = figures === 0;
  fill(byId("others"), Array.from({ length: figures }), () => document.createElement("span"));
  show(byId("more"), ahead !== undefined && ahead > figures && `+${ahead - figures}`);
}

/** @param {import("../pools.js").Ticket["resources"]} resources @param {boolean} isPrimary */
function drawLinks(resources, isPrimary) {
  const links = resources.flatMap(({ name, link }) => {
    const anchor = Object.assign(document.createElement("a"), { href: link });
    return link && !UNSAFE_LINK.test(anchor.protocol) ? [{ href: link, textContent: words().open(name) }] : [];
  });
  const className = isPrimary ? "button primary" : "button";
  const described = links.map((link) => ({ ...link, className, target: "_blank", rel: "noopener noreferrer" }));
  fill(byId("links"), described, (link) => Object.assign(document.createElement("a"), link));
}

/** @param {import("../pools.js").Ticket | null | undefined} ticket */
function drawFacts(ticket) {
  const say = words();
  const times = [
    [say.joined, ticket?.joined_at],
    [say.expected, ticket?.estimated_start],
    [say.started, ticket?.started_at],
    [say.until, ticket?.ends_at],
    [say.ended, ticket?.ended_at],
  ];
  const facts = times.flatMap(([label, time]) => (time ? [[label, clockTime(time)]] : []));
  byId("facts").hidden = facts.length === 0;
  fill(byId("facts"), facts, ([label, time]) => {
    const fact = document.createElement("div");
    fact.append(Object.assign(document.createElement("dt"), { textContent: label }));
    fact.append(Object.assign(document.createElement("dd"), { textContent: time }));
    return fact;
  });
}

/** Counts down, and calls the person once for each new deadline. @param {Scene} scene */
function drawCall({ deadline = "", heading, detail = "", confirm }) {
  const left = deadline && visit ? visit.timeUntil(deadline) : 0;
  if (deadline !== calling.about) {
    calling = { about: deadline, span: left };
    if (deadline) alerts.call(heading, detail);
    else alerts.clear();
    if (confirm) byId("confirm").focus();
  }
  const seconds = Math.ceil(left / 1000);
  byId("dial").hidden = !deadline;
  show(byId("countdown"), `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  byId("arc").style.strokeDashoffset = String(1 - left / Math.max(calling.span, left, 1));
}

/** What each list was last built from. @type {WeakMap<HTMLElement, string>} */
const built = new WeakMap();

/**
 * Builds a list again only if its items differ, so that a link keeps its focus.
 * @template Item
 * @param {HTMLElement} list @param {Item[]} items @param {(item: Item) => Node} build
 */
function fill(list, items, build) {
  const description = JSON.stringify(items);
  if (built.get(list) !== description) list.replaceChildren(...items.map(build));
  built.set(list, description);
}

/** Runs one action at a time, so that a double click acts once. @param {() => Promise<void> | undefined} action */
const once = (action) => async () => {
  if (isBusy) return;
  isBusy = true;
  draw();
  await action();
  isBusy = false;
  draw();
};

const leave = once(() => visit?.leave());
byId("confirm").addEventListener("click", once(() => visit?.confirm()));
byId("join").addEventListener("click", once(() => visit?.join()));
// This button takes the place of "Start now", where the second half of a double click then lands.
byId("leave").addEventListener("click", ({ detail }) => detail < 2 && parting.showModal());
byId("stay").addEventListener("click", () => parting.close());
byId("go").addEventListener("click", () => {
  parting.close();
  leave();
});
byId("alerts").addEventListener("click", () => alerts.turnOn().then(draw));
visit?.addEventListener("change", draw);
// Only the countdown and the estimate depend on this timer, which a hidden tab runs seldom.
setInterval(draw, 250);
draw();
visit?.start();
