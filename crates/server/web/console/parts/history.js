// The last hour of one line, or of all of a kind: rate, depth and waiting time.

import { get } from "../api.js";
import { compact, period } from "../format.js";
import { KINDS } from "../kinds.js";
import { h } from "../view.js";
import { chart } from "./chart.js";

/** @typedef {import("../types.js").Samples} Samples */

/** A rate is taken over this many samples, which make a minute. */
export const RATE_SAMPLES = 4;
const SAMPLE_MS = 15_000;
const ROUND_SECONDS = [0.01, 0.1, 0.5, 1, 2, 4, 10, 20, 40, 60, 120, 240, 600, 1200, 2400, 3600, 7200, 14_400, 43_200];

/** A round number whose half is whole. @param {number} highest */
function roundCount(highest) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return unit * ([2, 4, 6, 8].find((factor) => factor * unit >= highest) ?? 10);
}

/** @param {number} highest */
const roundPeriod = (highest) =>
  ROUND_SECONDS.find((round) => round >= (highest || 1)) ?? 86_400 * roundCount(highest / 86_400);

/** @param {Samples} history */
const ends = ({ samples, as_of }) => samples.map((_, place) => Date.parse(samples[place + 1]?.at ?? as_of));

/** @param {Samples["samples"]} samples @param {number} place */
const minuteUpTo = (samples, place) => samples.slice(Math.max(0, place + 1 - RATE_SAMPLES), place + 1);

/** Of those that started in the minute up to each sample. @param {Samples["samples"]} samples */
function meanWaits(samples) {
  return samples.map((_, place) => {
    const minute = minuteUpTo(samples, place);
    const started = minute.reduce((sum, sample) => sum + sample.started, 0);
    const waited = minute.reduce((sum, sample) => sum + sample.started * (sample.mean_wait ?? 0), 0);
    return started > 0 ? waited / started : null;
  });
}

/** @param {Samples} history @param {"arrived" | "succeeded" | "failed"} event */
export function perMinute(history, event) {
  return ends(history).map((end, place) => {
    const minute = minuteUpTo(history.samples, place);
    const count = minute.reduce((sum, sample) => sum + sample[event], 0);
    // Until there is a minute of samples, nothing is made of a fraction of one.
    const covered = minute.length < RATE_SAMPLES ? RATE_SAMPLES * SAMPLE_MS : end - Date.parse(minute[0].at);
    return Math.round((count * 60_000) / covered);
  });
}

/** @param {string} kind @param {Samples} history */
export function charts(kind, history) {
  const [{ words }, { samples }, times] = [KINDS[kind], history, ends(history)];
  const counts = { times, format: compact, top: roundCount };
  const rate = [
    { label: words.arrived, tone: "calm", values: perMinute(history, "arrived"), isFilled: true },
    { label: words.succeeded, tone: "good", values: perMinute(history, "succeeded") },
    { label: words.failed, tone: "bad", values: perMinute(history, "failed") },
  ];
  const depth = [
    { label: words.waiting, tone: "urgent", values: samples.map((sample) => sample.waiting), isFilled: true },
    { label: words.active, tone: "calm", values: samples.map((sample) => sample.active) },
  ];
  const waits = [
    {
      label: "Oldest waiting",
      tone: "urgent",
      values: samples.map((sample) => sample.oldest_wait ?? 0),
      isFilled: true,
    },
    { label: "Mean at start", tone: "calm", values: meanWaits(samples) },
  ];
  return h(
    "div",
    { class: "charts" },
    chart({ title: "Rate per minute", series: rate, ...counts }),
    chart({ title: "Depth", series: depth, ...counts }),
    chart({ title: "Waiting time", series: waits, times, format: period, top: roundPeriod }),
  );
}

/**
 * How a line that the caller manages stands, and its charts.
 * @param {string} kind @param {string} [name] not for documents, which have one line
 * @returns {Promise<{standing?: import("../types.js").Standing, history?: HTMLElement}>}
 */
export async function monitored(kind, name) {
  const [{ items }, samples] = await Promise.all([
    get("overview", { kind, prefix: name, limit: 1 }),
    get("samples", { kind, name }),
  ]);
  const history = h(
    "section",
    { class: "card", "data-key": "history", "aria-label": "The last hour" },
    charts(kind, samples),
  );
  return { standing: !name || items[0]?.name === name ? items[0] : undefined, history };
}
