// The organiser's page. It draws whatever /api/overview says, twice a second.

/**
 * @typedef {object} Details
 * @property {string} title
 * @property {string} kind
 * @property {string} starts_at
 * @property {string} ends_at
 * @property {number} seconds_per_question
 * @property {string[]} questions
 * @property {string[]} players
 *
 * @typedef {object} Game
 * @property {number} id
 * @property {keyof typeof STATES} state
 * @property {Details} details
 * @property {string | null} problem
 * @property {{what: string, instance: string, at: string}[]} events
 * @property {{state: string, attempt: number} | null} [notice]
 */

const STATES = {
  draft: "Draft",
  publishing: "Publishing",
  published: "Published",
  overdue: "Finishing",
  running: "Running",
  finished: "Finished",
};

/** @param {string} selector @returns {any} */
const find = (selector) => document.querySelector(selector);
/** @type {HTMLFormElement} */
const form = find("form");
/** Where the form is saved. */
let formPath = "";
/** What each card was drawn from. One that has not changed is left alone, and keeps its focus. */
const cards = new Map();

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

/** @param {string} path @param {HTMLElement} complaints @param {object} body Gives whether it succeeded. */
async function post(path, complaints, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(path, request).catch(() => null);
  complaints.textContent = answer?.ok ? "" : answer ? (await answer.json()).detail : "This instance does not answer.";
  await refresh();
  return answer?.ok;
}

/** @param {string} time */
const shown = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Details} details */
function describeTimes({ kind, starts_at, ends_at, questions, seconds_per_question }) {
  if (!starts_at) return "No start time yet";
  if (kind === "arena") return `${shown(starts_at)}, for ${counted(questions.length * seconds_per_question, "second")}`;
  return ends_at ? `${shown(starts_at)} to ${shown(ends_at)}` : `${shown(starts_at)}, no end time yet`;
}

/** @param {Game} game */
function describeNotice({ notice }) {
  if (!notice) return "";
  if (notice.state === "done") return element("p", "told", "The partner has been told.");
  if (notice.state !== "dead") return element("p", "quiet", "Telling the partner…");
  return element("p", "problem", `Dead letter: the partner did not answer ${counted(notice.attempt, "attempt")}.`);
}

/** @param {Game} game */
function card(game) {
  const { details, state } = game;
  const complaints = element("p", "problem", game.problem ?? "");
  complaints.role = "alert";
  /** @param {string} label @param {string} action @param {string} style */
  const button = (label, action, style = "") => {
    const path = `/api/games/${game.id}/${action}`;
    const act = () => (action === "edit" ? openForm(path, details) : post(path, complaints));
    // By the second half of a double click, another button may be in this place.
    const onclick = (/** @type {MouseEvent} */ click) => click.detail > 1 || act();
    return Object.assign(element("button", style, label), { onclick });
  };
  const actions = element("div", "actions");
  if (state === "draft") actions.append(button("Publish", "publish", "primary"), button("Edit", "edit"));
  else if (state !== "finished") actions.append(button("Finish now", "finish"), button("Withdraw", "withdraw"));
  else if (game.notice?.state === "dead") actions.append(button("Send again", "resend", "primary"));

  const kind = details.kind === "tower" ? "Tower" : "Arena";
  const facts = [kind, counted(details.questions.length, "question"), counted(details.players.length, "player")];
  const events = game.events.map(({ what, instance, at }) =>
    element("li", "", `${what} on ${instance}`, element("time", "", new Date(at).toLocaleTimeString())),
  );
  return element(
    "article",
    `card ${state}`,
    element("div", "heading", element("h2", "", details.title), element("span", "badge", STATES[state])),
    element("p", "quiet", facts.join(" · ")),
    element("p", "", describeTimes(details)),
    element("ol", "events", ...events),
    describeNotice(game),
    complaints,
    actions,
  );
}

/** @param {Game[]} games Newest first. */
function drawGames(games) {
  find("#empty").hidden = games.length > 0;
  for (const game of [...games].reverse()) {
    const [old, source] = [cards.get(game.id), JSON.stringify(game)];
    if (old?.source === source) continue;
    const node = card(game);
    if (old) old.node.replaceWith(node);
    else find("#games").prepend(node);
    cards.set(game.id, { node, source });
  }
}

async function refresh() {
  const overview = await fetch("/api/overview").then((answer) => answer.json()).catch(() => null);
  const status = overview ? `Instance ${overview.instance}` : "This instance is down. The other carries on.";
  if (find("#instance").textContent !== status) find("#instance").textContent = status;
  if (!overview) return;
  drawGames(overview.games);
  find("#partner").checked = overview.partner?.on;
  const notices = Object.entries(overview.partner?.notices ?? {}).reverse();
  const item = (/** @type {[string, any]} */ [id, { title }]) => element("li", "", title, element("div", "quiet", id));
  find("#notices").replaceChildren(...notices.map(item));
}

/** A time as a datetime-local field holds it. @param {string | number} time */
function local(time) {
  const date = new Date(time);
  return time ? new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19) : "";
}

/** @param {string} path @param {Details} [details] */
function openForm(path, details) {
  const values = {
    title: details?.title ?? "",
    kind: details?.kind ?? "tower",
    starts_at: local(details?.starts_at ?? Date.now() + 60_000),
    ends_at: local(details?.ends_at ?? Date.now() + 120_000),
    seconds_per_question: details?.seconds_per_question ?? 10,
    questions: details?.questions.join("\n") ?? "",
    players: details?.players.join("\n") ?? "",
  };
  for (const [name, value] of Object.entries(values)) form[name].value = value;
  formPath = path;
  find("#form-error").textContent = "";
  find("dialog").showModal();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  /** @type {Record<string, any>} */
  const game = { ...Object.fromEntries(new FormData(form)), seconds_per_question: Number(form.seconds_per_question.value) };
  for (const field of ["starts_at", "ends_at"]) game[field] &&= new Date(game[field]).toISOString();
  // A double click must not make two drafts.
  form.inert = true;
  if (await post(formPath, find("#form-error"), game)) find("dialog").close();
  form.inert = false;
};
find("#new").onclick = () => openForm("/api/games");
find("#close").onclick = () => find("dialog").close();
find("#partner").onchange = () => post(`/api/partner/${find("#partner").checked ? "on" : "off"}`, find("#error"));

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, 500));
}
