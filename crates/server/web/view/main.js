// The viewer. `describe` says what it shows in place of pages, and `draw` puts everything in place.

import { byId, show, tokenFromLink } from "../dom.js";
import { speak } from "../language.js";
import { Desk } from "./desk.js";
import { Search } from "./search.js";
import { Refusal, Source, isFinal, pause } from "./source.js";
import { dictionaries } from "./words.js";

/**
 * @typedef {object} Scene
 * @property {keyof typeof GLYPHS} glyph
 * @property {string} heading
 * @property {string} [detail]
 * @property {string} [cause] The server's own words, for whoever runs it.
 */

/** @typedef {"offline" | "downloadFailed" | "unlockFailed"} Trouble */

const GLYPHS = {
  clock: "M12 7v5l3 2M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18",
  page: "M14 3H6v18h12V7zv4h4M9 12h6M9 16h6",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4M12 15v2",
  warning: "M12 4v10m0 5.5h.01",
};
/** Long enough for the browser to have begun saving. */
const DOWNLOAD_MS = 60_000;
/** The pauses between readings of a document that is not being converted grow from the one to the other. */
const [FIRST_REST_MS, LONGEST_REST_MS] = [100, 2000];

const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
const token = tokenFromLink();
const namespace = new URLSearchParams(location.hash.slice(1)).get("namespace");
const source = new Source(location.pathname.split("/").pop() ?? "", token ?? "", namespace);
const words = speak(dictionaries, byId("language"), translate);
const desk = new Desk(byId("desk"), byId("pages"), (page) => {
  if (page) labelPage(page);
  if (page && search.state === "done") search.mark(page);
  drawTools();
});
const search = new Search(desk, drawTools);

/** @type {import("./source.js").Document | undefined} */
let shown;
/** Why there is nothing to show, for good. @type {Refusal | undefined} */
let refusal = token ? undefined : new Refusal(401, { code: "no_token" });
/** @type {Trouble | undefined} */
let trouble;
/** The version at which a password was last sent. */
let unlockedAt = "";
let hasExpired = false;
/** Ends the pause before the next reading. @type {(value?: unknown) => void} */
let wake = () => {};

/** @returns {Scene} */
function describe() {
  const say = words();
  if (refusal) {
    const [heading, detail] = say.problems[refusal.code] ?? [say.failed, refusal.message];
    return { glyph: "warning", heading, detail };
  }
  if (!shown) return { glyph: "page", heading: say.opening };
  if (shown.error?.code === "password") {
    const wasWrong = unlockedAt && unlockedAt !== shown.version;
    const effect = shown.may_retry ? say.unlocksForAll : say.unlocksForYou;
    return { glyph: "lock", heading: say.locked, detail: wasWrong ? say.wrongPassword : effect };
  }
  if (shown.error) {
    const [heading, detail] = say.errors[shown.error.code] ?? [say.failed];
    return { glyph: "warning", heading, detail, cause: shown.error.detail };
  }
  if (shown.state !== "queued") return { glyph: "page", heading: say.converting, detail: say.convertingDetail };
  const minutes = Math.round((Date.parse(shown.estimated_start ?? "") - Date.now()) / 60_000);
  const outlook = shown.attempt > 0 ? say.again : minutes >= 1 ? say.startsIn(minutes) : say.queued;
  const detail = shown.waiting_for?.code === "paused" ? say.paused : outlook;
  return { glyph: "clock", heading: say.ahead(shown.ahead ?? 0), detail };
}

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function draw() {
  const [say, scene, hasPages] = [words(), describe(), desk.pages.length > 0];
  document.title = shown?.name ?? "Anteroom";
  byId("name").textContent = byId("name").title = shown?.name ?? "";
  const extent = shown?.pages ? say.pages(shown.pages) : hasPages && say.rest;
  show(byId("facts"), shown && [extent, sizeText(shown.size)].filter(Boolean).join(" · "));
  show(byId("trouble"), hasExpired && !refusal ? say.expired : trouble && say[trouble]);
  show(byId("rest"), hasPages && shown?.state !== "ready" && say.rest);
  byId("reading").hidden = !hasPages;
  byId("find").hidden = shown?.state !== "ready";
  byId("download").hidden = !shown?.may_download;

  const mood = { warning: "bad", lock: "urgent", clock: "calm", page: "calm" }[scene.glyph];
  Object.assign(document.body.dataset, { mood: hasPages ? "calm" : mood, busy: scene.glyph === "page" });
  byId("notice").hidden = hasPages;
  byId("glyph").setAttribute("d", GLYPHS[scene.glyph]);
  show(byId("heading"), scene.heading);
  show(byId("detail"), scene.detail);
  show(byId("original"), scene.glyph !== "page" && shown?.may_download && say.original);
  show(byId("cause"), scene.cause);
  byId("more").hidden = !scene.cause;
  const wasHidden = byId("unlock").hidden;
  byId("unlock").hidden = scene.glyph !== "lock";
  // In a frame, taking the focus unasked would scroll the page around it.
  if (wasHidden && scene.glyph === "lock" && (unlockedAt || window === top)) byId("password").focus();
  drawTools();
}

function drawTools() {
  const say = words();
  if (document.activeElement !== byId("page")) input("page").value = String(desk.number);
  show(byId("total"), `/ ${shown?.pages ?? "…"}`);
  show(byId("fit"), `${desk.percent}%`);
  const found = search.matches.length > 0 ? say.match(search.current + 1, search.matches.length) : say.noMatch;
  byId("matches").textContent = { idle: "", searching: say.searching, failed: say.searchFailed, done: found }[search.state];
}

/** @param {import("./page.js").Page} page */
function labelPage(page) {
  page.element.ariaLabel = words().pageNumber(page.number);
  page.element.dataset.note = page.hasFailed ? words().undrawable : String(page.number);
}

function translate() {
  const say = words();
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-label]"))) {
    element.title = element.ariaLabel = say.labels[element.dataset.label ?? ""];
  }
  input("query").placeholder = say.labels.find;
  input("password").placeholder = say.labels.password;
  show(byId("open"), say.open);
  show(byId("more-label"), say.more);
  desk.pages.forEach(labelPage);
  draw();
}

/** The sizes of the pages that can be read now. @param {import("./source.js").Document} fresh */
async function sizesOf(fresh) {
  if (fresh.state === "ready") return (await source.json("/pages")).pages;
  const first = Array.from({ length: fresh.pages_ready }, (_, place) => source.json(`/pages/${place + 1}/text`));
  // The conversion may have failed meanwhile, which the next version will say.
  return Promise.all(first).catch(() => []);
}

/** A failed document is watched too, since somebody may retry it. */
async function watch() {
  for (let rest = 0; !refusal && shown?.state !== "ready"; ) {
    if (shown && shown.state !== "converting") await new Promise((resolve) => setTimeout((wake = resolve), rest));
    try {
      const fresh = await source.read(shown);
      rest = fresh.version === shown?.version ? Math.min(2 * rest, LONGEST_REST_MS) : FIRST_REST_MS;
      const sizes = await sizesOf(fresh);
      // Word of a failed download stays for as long as nothing has changed.
      if (trouble === "offline" || fresh.version !== shown?.version) trouble = undefined;
      shown = fresh;
      desk.lay(source, sizes);
    } catch (error) {
      if (isFinal(error)) {
        [refusal, shown, trouble] = [error, undefined, undefined];
        desk.lay(source, []);
      } else {
        trouble = "offline";
      }
    }
    translate();
    if (trouble === "offline") await pause();
  }
  if (window === top) byId("desk").focus();
}

/** @param {HTMLElement} button @param {Trouble} failure @param {() => Promise<unknown>} action */
async function attempt(button, failure, action) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  trouble = await action().then(
    () => undefined,
    () => failure,
  );
  button.ariaDisabled = null;
  draw();
}

/** Fetched and not linked to, so that the token stays out of the browser's list of downloads. */
async function download() {
  const href = URL.createObjectURL(await (await source.fetch("/original")).blob());
  Object.assign(document.createElement("a"), { href, download: shown?.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

/** @param {boolean} isOpen */
function toggleSearch(isOpen) {
  byId("search").hidden = !isOpen;
  byId("find").ariaExpanded = String(isOpen);
  byId(isOpen ? "query" : "desk").focus();
  input("query").select();
  if (!isOpen || search.state === "idle") search.find(isOpen ? input("query").value : "");
}

/** @param {string} id @param {() => unknown} handle */
function onSubmit(id, handle) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

onSubmit("unlock", () =>
  attempt(byId("open"), "unlockFailed", async () => {
    const version = shown?.version ?? "";
    await source.unlock(input("password").value);
    [unlockedAt, input("password").value] = [version, ""];
    wake();
  }),
);
onSubmit("jump", () => {
  // A Chinese keyboard may type full-width digits.
  const number = Number(input("page").value.normalize("NFKC")) || desk.number;
  byId("desk").focus();
  desk.jump(number);
});
onSubmit("search", () => search.move(1));
byId("page").addEventListener("focus", () => input("page").select());
// A phone's number pad has no Enter.
byId("page").addEventListener("change", () => input("page").form?.requestSubmit());
byId("query").addEventListener("input", () => search.find(input("query").value));
byId("previous").addEventListener("click", () => search.move(-1));
byId("close").addEventListener("click", () => toggleSearch(false));
byId("find").addEventListener("click", () => toggleSearch(byId("search").hidden));
byId("smaller").addEventListener("click", () => desk.step(-1));
byId("larger").addEventListener("click", () => desk.step(1));
byId("fit").addEventListener("click", () => desk.fit());
for (const button of [byId("download"), byId("original")]) {
  button.addEventListener("click", () => attempt(button, "downloadFailed", download));
}
addEventListener("keydown", (event) => {
  // The browser's own search would miss the pages that have not been drawn.
  const opens = (event.ctrlKey || event.metaKey) && event.key === "f" && shown?.state === "ready";
  const goesBack = event.key === "Enter" && event.shiftKey && event.target === byId("query");
  if (opens || goesBack) event.preventDefault();
  if (goesBack) search.move(-1);
  if (opens || (event.key === "Escape" && !byId("search").hidden)) toggleSearch(opens);
});

source.onExpired = () => {
  hasExpired = true;
  draw();
};
translate();
watch();
