// Who is signed in, and what they may do. The token lasts as long as a tab of the console is open.

import { credentials, get } from "./api.js";
import { setServerTime } from "./format.js";

const STORED = "anteroom-console";
/** How long a new tab waits for an open one to share its token. */
const HANDOVER_MS = 200;

const tabs = new BroadcastChannel(STORED);

/** @type {import("./types.js").Identity} */
export const me = { namespace: "", token: null, user: null, grants: [], expires_at: null, as_of: "" };

tabs.addEventListener("message", ({ data }) => {
  if (data.asks && me.namespace) tabs.postMessage({ shares: credentials });
  if (data.signsOut === credentials.token) forget();
});

/** The credentials of a link that ends in `#token=`, which then leave the address bar and the history. */
export function fromLink() {
  // A plus is part of the token, and no space.
  const link = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const token = link.get("token");
  if (!token) return null;
  history.replaceState(null, "", "#/");
  return { token, namespace: link.get("namespace") ?? "" };
}

/** The credentials that this tab had, or that another has. @returns {Promise<?typeof credentials>} */
export async function remembered() {
  const stored = sessionStorage.getItem(STORED);
  if (stored) return JSON.parse(stored);
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.shares && resolve(data.shares));
    tabs.postMessage({ asks: true });
    setTimeout(resolve, HANDOVER_MS, null);
  });
}

/** Throws if the server does not know the token. @param {typeof credentials} given */
export async function signIn(given) {
  Object.assign(credentials, given);
  Object.assign(me, await get("me"));
  setServerTime(me.as_of);
  sessionStorage.setItem(STORED, JSON.stringify(credentials));
}

/** @param {string} namespace */
export function enterNamespace(namespace) {
  sessionStorage.setItem(STORED, JSON.stringify({ ...credentials, namespace }));
  history.replaceState(null, "", "#/");
  location.reload();
}

export function discardToken() {
  sessionStorage.removeItem(STORED);
  me.namespace = "";
}

function forget() {
  discardToken();
  location.reload();
}

export function signOut() {
  tabs.postMessage({ signsOut: credentials.token });
  forget();
}

export const isAdminToken = () => me.token === null;

/** @param {string} grant one without a name, such as `tokens:issue` */
export const has = (grant) => me.grants.includes("admin") || me.grants.includes(grant);

/**
 * The names and prefixes on which the token has one of `actions`, or any if none is given. The server decides in the
 * end; this only keeps the console from offering what would be refused.
 * @param {string} noun @param {string[]} actions
 */
export function granted(noun, ...actions) {
  return me.grants.flatMap((grant) => {
    const [, own, names, action] = /^(\w+)\/(.*):(\w+)$/.exec(grant) ?? [];
    const fits = own === noun && (actions.length === 0 || action === "manage" || actions.includes(action));
    return grant === "admin" ? ["*"] : fits ? [names] : [];
  });
}

/** @param {string} noun @param {string} name or `*` for all of them @param {string} action */
export const may = (noun, name, action = "manage") =>
  granted(noun, action).some((names) => (names.endsWith("*") ? name.startsWith(names.slice(0, -1)) : names === name));
