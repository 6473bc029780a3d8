// The console's start: signing in, and showing the page that the address names.

import { byId } from "../dom.js";
import { Problem } from "./api.js";
import { follow } from "./live.js";
import { askForToken } from "./pages/sign-in.js";
import { heading, notice } from "./parts/layout.js";
import { currentRoute } from "./route.js";
import { SECTIONS } from "./sections.js";
import { discardToken, enterNamespace, fromLink, remembered, signIn } from "./session.js";
import { drawShell } from "./shell.js";
import { h } from "./view.js";

/** @param {Problem} problem */
function refused(problem) {
  if (problem.status === 401) {
    follow(null);
    discardToken();
    askForToken(start, "Your token has expired or been revoked.");
  } else if (problem.field === "Anteroom-Namespace") {
    enterNamespace("");
  }
  const title = { 403: "Not open to this token", 404: "Not found" }[problem.status] ?? "This cannot be shown";
  return [heading({ title }), notice("urgent", `The server says: ${problem.message}.`)];
}

let shownPlace = "";

function navigate() {
  const route = currentRoute();
  const page = SECTIONS.get(route.section)?.[route.name ? "one" : "all"];
  const place = `${route.section}/${route.name}`;
  drawShell(route);
  follow({
    load: async () =>
      h("div", { class: "page", "data-key": place }, page ? await page(route) : heading({ title: "No such page" })),
    refused: (problem) => h("div", { class: "page", "data-key": "refused" }, refused(problem)),
    shown() {
      document.title = `${document.querySelector("main h1")?.textContent} · Anteroom`;
      if (shownPlace && shownPlace !== place) {
        scrollTo(0, 0);
        // Somebody who is typing a search keeps the keyboard.
        if (route.section !== "search") byId("main").focus({ preventScroll: true });
      }
      shownPlace = place;
    },
  });
}

/** @param {?typeof import("./api.js").credentials} given */
async function start(given) {
  if (!given) return askForToken(start);
  try {
    await signIn(given);
  } catch (error) {
    if (error instanceof Problem && error.field === "Anteroom-Namespace") return start({ ...given, namespace: "" });
    const isRefused = error instanceof Problem && error.status === 401;
    if (isRefused) discardToken();
    return askForToken(start, isRefused ? "The server does not know this token." : "The server cannot be reached.");
  }
  byId("gate").hidden = true;
  byId("gate").replaceChildren();
  byId("app").hidden = false;
  navigate();
}

addEventListener("hashchange", () => {
  const link = fromLink();
  if (link) start(link);
  else if (!byId("app").hidden) navigate();
});
byId("skip").onclick = () => byId("main").focus();
start(fromLink() ?? (await remembered()));
