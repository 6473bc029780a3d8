// One resource's holds over a period, as a bar.

import { moment, period } from "../format.js";
import { address } from "../route.js";
import { h } from "../view.js";

/** A hold gets its user's name if it takes up this much of the bar. */
const NAMED_SHARE = 0.08;

/** @param {import("../types.js").ResourceUsage} usage @param {number} from @param {number} to */
export function timeline({ holds, is_partial }, from, to) {
  const share = (/** @type {string | undefined} */ time) =>
    time ? Math.max(0, Date.parse(time) - from) / (to - from) : 1;
  const percent = (/** @type {number} */ part) => `${(100 * part).toFixed(2)}%`;
  const unknown = is_partial && holds.length > 0 ? share(holds[0].started_at) : 0;
  const used = holds.reduce((sum, hold) => sum + share(hold.ended_at) - share(hold.started_at), 0);
  const bars = holds.map(({ ticket, user, started_at, ended_at, reason }) => {
    const width = share(ended_at) - share(started_at);
    const properties = {
      "data-key": ticket,
      href: address("tickets", ticket),
      class: ended_at ? "" : "now",
      // The list of tickets has the same links, for the keyboard.
      tabindex: -1,
      title: `${user ?? ticket}: ${moment(started_at)} to ${ended_at ? `${moment(ended_at)}, ${reason}` : "now"}`,
      style: `left: min(${percent(share(started_at))}, 100% - 5px); width: ${percent(width)}`,
    };
    return h("a", properties, width > NAMED_SHARE && user);
  });
  const gap = unknown > 0 && h("span", { style: `width: ${percent(unknown)}`, title: "Too many holds to show" });
  const busy = Math.round((100 * used) / (1 - unknown || 1));
  return h(
    "div",
    { class: "usage" },
    h("div", { class: "timeline", "aria-hidden": "true" }, gap, bars),
    h("span", {}, `${busy}%`),
  );
}

/** What stands above the bars. @param {number} from @param {number} to */
export function timeAxis(from, to) {
  const marks = [1, 0.5].map((part) => `${period(Math.round((part * (to - from)) / 60_000) * 60)} ago`);
  const axis = h(
    "div",
    { class: "axis" },
    [...marks, "now"].map((mark) => h("span", {}, mark)),
  );
  return h("div", { class: "usage" }, axis, h("span", {}, "In use"));
}
