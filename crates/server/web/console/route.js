// Addresses within the console, such as `#/queues/emails?state=dead`.

import { withQuery } from "./api.js";

/** @typedef {{section: string, name: string, query: Record<string, string | undefined>}} Route */
/** @typedef {(route: Route) => Promise<import("./view.js").Content>} Page */

/** @returns {Route} */
export function currentRoute() {
  const [, section = "", name = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes a mistyped address without throwing.
  const decoded = new URLSearchParams(`name=${name.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("name") ?? "";
  return { section, name: decoded, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} section @param {string} name @param {import("./api.js").Query} query */
export const address = (section, name = "", query = {}) =>
  withQuery(`#/${section}${name && `/${encodeURIComponent(name)}`}`, query);

/** The present address with other parameters, from the first page. @param {import("./api.js").Query} changes */
export function changed(changes) {
  const { section, name, query } = currentRoute();
  return address(section, name, { ...query, cursor: null, ...changes });
}
