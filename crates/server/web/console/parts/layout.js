// The frames that pages are made of.

import { quoted } from "../format.js";
import { isAdminToken, me } from "../session.js";
import { h } from "../view.js";
import { icon } from "./icons.js";

/** @typedef {import("../view.js").Content} Content */

/** @param {{title: string, trail?: [label: string, href: string][], beside?: Content, tools?: Content}} parts */
export function heading({ title, trail = [], beside, tools }) {
  return h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      trail.length > 0 &&
        h(
          "p",
          { class: "trail" },
          trail.map(([label, href]) => h("a", { href }, label)),
        ),
      h("div", { class: "title" }, h("h1", { dir: "auto" }, title), beside),
    ),
    h("div", { class: "tools" }, tools),
  );
}

/** @param {{title?: string, lead?: Content, tools?: Content}} head @param {Content[]} content */
export function card({ title, lead, tools }, ...content) {
  const head =
    (title || lead) && h("header", {}, title && h("h2", {}, title), lead, h("div", { class: "tools" }, tools));
  return h("section", { class: "card", "data-key": title, "aria-label": title }, head, ...content);
}

/** @param {string} label @param {() => unknown} onclick @param {"" | "primary" | "danger"} style */
export const button = (label, onclick, style = "") =>
  h("button", { type: "button", class: `button ${style}`, "data-key": label, onclick }, label);

/** Named values. Those without a value are left out. @param {[string, Content][]} pairs */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  return h(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {"calm" | "urgent" | "bad"} tone @param {Content[]} content */
export const notice = (tone, ...content) =>
  h("aside", { class: `notice ${tone}` }, icon(tone === "calm" ? "waiting" : "alert"), h("div", {}, ...content));

/** Keeps a line from breaking inside a flag. @param {string} text */
const unbroken = (text) => text.split(/( )/).map((word) => (word.startsWith("-") ? h("span", {}, word) : word));

/** Text to copy. @param {string} text */
export function copyable(text) {
  const copy = async (/** @type {{currentTarget: HTMLElement}} */ { currentTarget }) => {
    getSelection()?.selectAllChildren(/** @type {Element} */ (currentTarget.previousElementSibling));
    // Browsers offer the clipboard only over HTTPS and on loopback. Elsewhere the selection has to do.
    await navigator.clipboard?.writeText(text).then(
      () => (currentTarget.textContent = "Copied"),
      () => {},
    );
  };
  return h(
    "div",
    { class: "copyable" },
    h("code", {}, unbroken(text)),
    h("button", { type: "button", class: "button", onclick: copy }, "Copy"),
  );
}

/** A command that acts on the namespace on screen. @param {string} line */
export function command(line) {
  const isElsewhere = isAdminToken() && me.namespace !== "default";
  return copyable(isElsewhere ? `ANTEROOM_NAMESPACE=${quoted(me.namespace)} ${line}` : line);
}

/** In place of a list. @param {string} title @param {string} [text] @param {string} [line] the command that fills it */
export const empty = (title, text, line) =>
  h("div", { class: "empty" }, h("h3", {}, title), text && h("p", { class: "muted" }, text), line && command(line));
