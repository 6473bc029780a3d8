// Calls to the public API, as whoever is signed in.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/** A refusal by the server. */
export class Problem extends Error {
  /** @param {number} status @param {{code?: string, detail?: string, field?: string}} body */
  constructor(status, body) {
    super(body.detail ?? `the server answered ${status}`);
    this.status = status;
    this.code = body.code;
    this.field = body.field;
  }
}

/** What every call is made with. An empty namespace is the token's own. */
export const credentials = { token: "", namespace: "" };

/** A path whose values are escaped. @param {TemplateStringsArray} fixed @param {string[]} values */
export const path = (fixed, ...values) => String.raw(fixed, ...values.map(encodeURIComponent));

/** A path with those parameters that have a value. @param {string} base @param {Query} query */
export function withQuery(base, query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "" && value !== false);
  return given.length > 0
    ? `${base}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    : base;
}

/** A header carries bytes, and the server reads them as UTF-8. @param {string} text */
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

/** @param {string} method @param {string} target below /v1/ @param {unknown} [body] @param {string} [accept] */
export async function request(method, target, body, accept = "*/*") {
  const headers = new Headers({ Authorization: `Bearer ${asBytes(credentials.token)}`, Accept: accept });
  if (credentials.namespace) headers.set("Anteroom-Namespace", asBytes(credentials.namespace));
  // A relative address, so that the console works behind a proxy under any prefix.
  const response = await fetch(`v1/${target}`, { method, headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  // A proxy's refusal is no JSON.
  throw new Problem(response.status, await response.json().catch(() => ({})));
}

/** @param {string} method @param {string} target @param {unknown} [body] @returns {Promise<any>} */
export const call = async (method, target, body) => (await request(method, target, body)).json();

/** @param {string} target @param {Query} query */
export const get = (target, query = {}) => call("GET", withQuery(target, query));

/** An answer with its text, in which payloads stand as they were written. @param {string} target */
export async function getVerbatim(target) {
  const text = await (await request("GET", target)).text();
  return { text, value: JSON.parse(text) };
}

/** A filtered list may come in short pages. This many are read for one screen, however few matches they bring. */
const MOST_PAGES = 10;

/**
 * About `wanted` items of a list.
 * @param {string} target @param {Query} query
 * @returns {Promise<{items: any[], next: ?string}>}
 */
export async function list(target, query, wanted = 25) {
  const items = [];
  let next = query.cursor;
  for (let pages = 0; pages < MOST_PAGES && items.length < wanted && (pages === 0 || next); pages++) {
    // A search takes no limit.
    const page = await get(target, { limit: wanted - items.length, ...query, cursor: next });
    items.push(...page.items);
    next = page.next;
  }
  return { items, next: next ? String(next) : null };
}

/** Saves an answer as a file. @param {string} target @param {string} name @param {string} [accept] */
export async function download(target, name, accept) {
  const bytes = await (await request("GET", target, undefined, accept)).blob();
  // Whatever the file claims to be, this address must never open it as a page of ours.
  const href = URL.createObjectURL(bytes.slice(0, bytes.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
