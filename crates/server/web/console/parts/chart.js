// Lines over time, which the pointer and the arrow keys can read.

import { clock, moment } from "../format.js";
import { h, svg, updateNode } from "../view.js";

/** @typedef {{label: string, tone: string, values: (?number)[], isFilled?: boolean}} Series */
/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {number[]} times One for each value.
 * @property {Series[]} series
 * @property {(value: number) => string} format
 * @property {(highest: number) => number} top A round value for the top of the scale.
 */

const [WIDTH, HEIGHT] = [600, 100];
/** A server that has just started still gets an axis of this length. */
const LEAST_SPAN_MS = 300_000;

/** The place that is being read in each chart, counted from its end. @type {Map<string, number>} */
const pointed = new Map();

/** The runs of a line between its gaps. @param {(?number)[]} values @param {(place: number, value: number) => number[]} point */
function runs(values, point) {
  /** @type {number[][][]} */
  const found = [[]];
  values.forEach((value, place) =>
    value === null ? found.push([]) : found[found.length - 1].push(point(place, value)),
  );
  return found.filter((run) => run.length > 0);
}

/** A lone point is a line of no length, which round caps show as a dot. @param {number[][]} run */
const line = (run) => `M${[run[0], ...run].map((point) => point.map((value) => value.toFixed(1))).join("L")}`;

/** @param {number[][]} run */
const area = (run) => `${line(run)}V${HEIGHT}H${run[0][0].toFixed(1)}Z`;

/** @param {Chart} spec @returns {HTMLElement} */
export function chart(spec) {
  const { title, times, series, format } = spec;
  const last = times.length - 1;
  const span = Math.max(times[last] - times[0], LEAST_SPAN_MS);
  const start = times[last] - span;
  const top = spec.top(Math.max(...series.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const x = (/** @type {number} */ place) => (WIDTH * (times[place] - start)) / span;
  const read = Math.max(0, last - (pointed.get(title) ?? 0));

  const paths = series.map(({ values, tone, isFilled }) => {
    const parts = runs(values, (place, value) => [x(place), HEIGHT * (1 - value / top)]);
    const filling = isFilled && svg("path", { class: "area", d: parts.map(area).join("") });
    return svg("g", { class: tone }, filling, svg("path", { d: parts.map(line).join("") }));
  });
  const grid = svg("path", { class: "grid", d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("") });
  const marker = pointed.has(title) && svg("path", { class: "marker", d: `M${x(read)} 0V${HEIGHT}` });

  /** @param {Element} plot @param {?number} place */
  const point = (plot, place) => {
    if (place === null) pointed.delete(title);
    else pointed.set(title, last - Math.min(Math.max(place, 0), last));
    updateNode(/** @type {Element} */ (plot.closest("figure")), chart(spec));
  };
  const leave = (/** @type {{currentTarget: Element}} */ event) => point(event.currentTarget, null);
  const plot = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      tabindex: 0,
      "aria-label": `${title} over time. The arrow keys read earlier values.`,
      onpointerleave: leave,
      onblur: leave,
      onpointermove(/** @type {PointerEvent & {currentTarget: Element}} */ { currentTarget, clientX }) {
        const { left, width } = currentTarget.getBoundingClientRect();
        const time = start + (span * (clientX - left)) / width;
        point(currentTarget, times.filter((other) => other < time).length);
      },
      onkeydown(/** @type {KeyboardEvent & {currentTarget: Element}} */ { currentTarget, key }) {
        const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
        if (move) point(currentTarget, read + move);
      },
    },
    grid,
    paths.reverse(),
    marker,
  );
  const legend = series.map(({ label, tone, values }) => {
    const value = values[read];
    return h("div", {}, h("dt", {}, h("i", { class: tone }), label), h("dd", {}, value === null ? "–" : format(value)));
  });
  const readAt = pointed.has(title) && h("small", { class: "muted" }, moment(new Date(times[read]).toISOString()));
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, title, readAt),
    h("dl", {}, legend),
    h(
      "div",
      { class: "scale", "aria-hidden": "true" },
      [top, top / 2, 0].map((value) => h("span", {}, format(value))),
    ),
    plot,
    h(
      "div",
      { class: "times", "aria-hidden": "true" },
      [clock(start), clock(start + span / 2), "now"].map((time) => h("span", {}, time)),
    ),
  );
}

/** A line without axes, for a table. @param {number[]} [values] */
export function sparkline(values) {
  if (!values || values.length < 2) return null;
  const top = Math.max(...values, 1);
  const run = values.map((value, place) => [(WIDTH * place) / (values.length - 1), HEIGHT * (1 - value / top)]);
  return svg(
    "svg",
    { class: "spark calm", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "area", d: area(run) }),
    svg("path", { d: line(run) }),
  );
}
