// Keeps the page on screen up to date.

import { byId, show } from "../dom.js";
import { Problem } from "./api.js";
import { update } from "./view.js";

const INTERVAL_MS = 2000;
/** A slow page is read less often, so that the console never keeps the server busy. */
const REST_PER_WORK = 10;
/** Rows keep still for this long after the pointer moved over them, so that a click hits what it was meant for. */
const AIMING_MS = 1500;

/** @typedef {import("./view.js").Content} Content */
/** @typedef {{load: () => Promise<Content>, refused: (problem: Problem) => Content, shown: () => void}} Source */

/** @type {?Source} */
let source = null;
let followedHash = "";
let timer = 0;
let aimedAt = -Infinity;
/** Numbers the readings, so that a slow one cannot replace a later one. */
let latest = 0;

export const live = { isOn: true };

/** Shows what `next` loads, now and from time to time. With null, nothing more is loaded. @param {?Source} next */
export function follow(next) {
  source = next;
  followedHash = location.hash;
  return refresh();
}

export async function refresh() {
  const [own, reading, began] = [source, ++latest, performance.now()];
  clearTimeout(timer);
  // After a deletion the address has moved on, and its page is about to be followed.
  if (!own || location.hash !== followedHash) return;
  let content;
  let trouble = "";
  try {
    content = await own.load();
  } catch (error) {
    if (error instanceof Problem && error.status < 500 && error.status !== 429) content = own.refused(error);
    else if (error instanceof Problem) trouble = `The server cannot answer now: ${error.message}.`;
    else trouble = `The server cannot be reached (${error instanceof Error ? error.message : error}).`;
  }
  if (reading !== latest) return;
  show(byId("trouble"), trouble && `${trouble} What you see may be out of date. Trying again…`);
  if (!trouble) {
    update(byId("main"), content);
    own.shown();
  }
  const rest = Math.min(Math.max(INTERVAL_MS, REST_PER_WORK * (performance.now() - began)), 15 * INTERVAL_MS);
  if (live.isOn || trouble) timer = window.setTimeout(refreshUnlessBusy, rest);
}

function refreshUnlessBusy() {
  const isBusy = performance.now() - aimedAt < AIMING_MS || document.querySelector("dialog[open]");
  if (isBusy) timer = window.setTimeout(refreshUnlessBusy, AIMING_MS);
  else if (!document.hidden) refresh();
}

addEventListener("pointermove", ({ target }) => {
  if (target instanceof Element && target.closest("tbody")) aimedAt = performance.now();
});

document.addEventListener("visibilitychange", () => !document.hidden && live.isOn && refresh());
