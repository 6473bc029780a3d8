// Lists: their rows, their filters and their pages.

import { compact, words } from "../format.js";
import { changed, currentRoute } from "../route.js";
import { h } from "../view.js";

/** @typedef {import("../view.js").Content} Content */
/**
 * A `wide` column takes the room that is left, and `tools` are buttons. `head` stands in for the title.
 * @template T
 * @typedef {[title: string, cell: (item: T) => Content, style?: "number" | "wide" | "tools" | "picture", head?: Content]} Column
 */

/**
 * On a narrow screen each row becomes a block, in which cells carry their column's title.
 * @template T
 * @param {T[]} items @param {(item: T) => string} key @param {Column<T>[]} columns
 */
export function table(items, key, columns) {
  const titles = columns.map(([title, , style, head = title]) =>
    h("th", { scope: "col", class: style }, style === "tools" ? h("span", { class: "unseen" }, title) : head),
  );
  const row = (/** @type {T} */ item) =>
    h(
      "tr",
      { "data-key": key(item) },
      columns.map(([title, cell, style]) => h("td", { class: style, "data-title": title }, cell(item))),
    );
  return h(
    "div",
    { class: "rows" },
    h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, items.map(row))),
  );
}

/** Links to the first and the next page. @param {?string} next */
export function pager(next) {
  const isFirst = !currentRoute().query.cursor;
  return (
    (next || !isFirst) &&
    h(
      "footer",
      { class: "tools" },
      !isFirst && h("a", { class: "button", "data-key": "first", href: changed({}) }, "First page"),
      next && h("a", { class: "button", "data-key": "next", href: changed({ cursor: next }) }, "Next page"),
    )
  );
}

/**
 * A choice of one value for a parameter of the address. The first is the default.
 * @param {string} parameter @param {string[]} values where "" is all @param {Record<string, number>} [counts]
 */
export function tabs(parameter, values, counts) {
  const chosen = currentRoute().query[parameter] ?? values[0];
  const tab = (/** @type {string} */ value) =>
    h(
      "a",
      { href: changed({ [parameter]: value }), "aria-current": value === chosen && "true" },
      words(value || "all"),
      counts?.[value] != null && [" ", h("small", {}, compact(counts[value]))],
    );
  return h("nav", { class: "tabs", "aria-label": words(parameter) }, values.map(tab));
}

/** Fields whose values become parameters of the address. @param {Record<string, string>} labels by parameter */
export function filters(labels) {
  const { query } = currentRoute();
  const apply = (/** @type {Event & {currentTarget: HTMLFormElement}} */ event) => {
    event.preventDefault();
    const given = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
    location.assign(changed(Object.fromEntries(given)));
  };
  const fields = Object.entries(labels).map(([name, label]) =>
    h("input", {
      name,
      type: "search",
      value: query[name],
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
    }),
  );
  // Enter submits a form of several fields only if it has a button.
  return h("form", { class: "filters", onsubmit: apply, onchange: apply }, fields, h("button", { hidden: true }));
}
