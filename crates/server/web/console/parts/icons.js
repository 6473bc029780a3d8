// Line drawings on a grid of 20.

import { svg } from "../view.js";

/** @type {Record<string, string>} */
const PATHS = {
  overview: "M2.5 10h3l2.5-6 4 12 2.5-6h3",
  queues: "M3 5h14M3 10h14M3 15h8",
  mailboxes: "M3 5h14v10.5H3zM3.5 5.5l6.5 5.5 6.5-5.5",
  pools: "M3.5 3.5h5v5h-5zM11.5 3.5h5v5h-5zM3.5 11.5h5v5h-5zM11.5 14h5M14 11.5v5",
  schedules: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M10 6.5V10l2.5 1.5",
  documents: "M5 2.5h6.5L15 6v11.5H5zM11 2.5v4h4M7.5 10.5h5M7.5 13.5h5",
  tokens: "M6.5 10a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7M9 11l7.5-7.5M13.5 6.5l2.5 2.5",
  namespaces: "M10 3l7.5 4-7.5 4-7.5-4zM2.5 12l7.5 4 7.5-4",
  nodes: "M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.5M6 14h.5",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M13 13l4 4",
  waiting: "M5.5 3h9M5.5 17h9M6.5 3c0 5 7 9 7 14M13.5 3c0 5-7 9-7 14",
  alert: "M10 3l8 13.5H2zM10 8.5v3.5M10 14.2v.1",
  well: "M4 10.5l4 4 8-9",
};

/** @param {string} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
