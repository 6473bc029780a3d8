// What surrounds every page: the menu, the search field, and who is signed in.

import { byId } from "../dom.js";
import { live, refresh } from "./live.js";
import { icon } from "./parts/icons.js";
import { address, currentRoute } from "./route.js";
import { SECTIONS } from "./sections.js";
import { isAdminToken, me, signOut } from "./session.js";
import { h, update } from "./view.js";

/** @typedef {import("./route.js").Route} Route */

const TYPING_PAUSE_MS = 250;
let typing = 0;

const searchField = () => /** @type {HTMLInputElement} */ (byId("search"));

function search() {
  clearTimeout(typing);
  const target = address("search", "", { text: searchField().value.trim() });
  // One search is one step in the history, however it was typed.
  if (currentRoute().section === "search") location.replace(target);
  else location.assign(target);
}

/** @param {Route} route */
function menu(route) {
  const current = SECTIONS.get(route.section)?.under ?? route.section;
  const entries = [...SECTIONS].filter(([, section]) => section.isShown?.());
  const links = entries.map(([name, { label }]) =>
    h("a", { href: address(name), "aria-current": name === current && "page" }, icon(name || "overview"), label),
  );
  return [
    h(
      "a",
      { class: "brand", href: "#/" },
      h("img", { src: "assets/icon.svg", alt: "", width: 28, height: 28 }),
      "Anteroom",
    ),
    h("nav", { "aria-label": "Sections" }, links),
    h(
      "div",
      { class: "who" },
      h(
        "p",
        {},
        h("small", {}, "Namespace"),
        h(isAdminToken() ? "a" : "b", { href: isAdminToken() && "#/namespaces" }, me.namespace),
      ),
      h("p", {}, h("small", {}, "Signed in as"), h("b", {}, me.user ?? "admin")),
      h("button", { onclick: signOut }, "Sign out"),
    ),
  ];
}

function toolbar() {
  const field = h("input", {
    id: "search",
    type: "search",
    maxlength: 200,
    autocomplete: "off",
    spellcheck: "false",
    placeholder: "Search by id, name, key, group or user",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
    oninput() {
      clearTimeout(typing);
      typing = window.setTimeout(search, TYPING_PAUSE_MS);
    },
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    search();
  };
  const toggle = () => {
    live.isOn = !live.isOn;
    update(byId("top"), toolbar());
    refresh();
  };
  const title = live.isOn ? "Hold the page still" : "Update the page again";
  return [
    h("form", { role: "search", onsubmit }, icon("search"), field, h("kbd", { "aria-hidden": "true" }, "/")),
    h(
      "button",
      { class: "live", "aria-pressed": String(live.isOn), title, onclick: toggle },
      live.isOn ? "Live" : "Frozen",
    ),
  ];
}

/** @param {Route} route */
export function drawShell(route) {
  update(byId("side"), menu(route));
  update(byId("top"), toolbar());
  document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (route.section !== "search") clearTimeout(typing);
  if (route.section !== "search" || document.activeElement !== searchField())
    searchField().value = route.query.text ?? "";
}

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || byId("app").hidden) return;
  event.preventDefault();
  searchField().select();
  searchField().focus();
});
