// Numbers and times, as people read them.

const PLAIN = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const SECONDS = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** How far the server's clock is ahead of the browser's. */
let skew = 0;

/** @param {string} time */
export function setServerTime(time) {
  skew = Date.parse(time) - Date.now();
}

export const now = () => Date.now() + skew;

/** @param {number} value */
export const number = (value) => PLAIN.format(value);

/** @param {number} value */
export const compact = (value) =>
  value < 10_000 ? number(value < 100 ? value : Math.round(value)) : COMPACT.format(value);

/** @param {number} count @param {string} one @param {string} many */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** @param {number} seconds */
export function period(seconds) {
  if (seconds > 0 && seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${number(seconds < 10 ? seconds : Math.floor(seconds))} s`;
  if (seconds < 3600) return `${seconds < 600 ? number(seconds / 60) : Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${number(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

/** A period that keeps growing on screen, so without fractions that would flicker. @param {number} millis */
export function elapsed(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  return period(seconds < 60 ? seconds : seconds - (seconds % 60));
}

/** @param {string} time */
export const since = (time) => elapsed(now() - Date.parse(time));

/** @param {string} time */
export function relative(time) {
  const ahead = Date.parse(time) - now();
  if (Math.abs(ahead) < 1000) return "now";
  return ahead > 0 ? `in ${elapsed(ahead)}` : `${elapsed(-ahead)} ago`;
}

/** @param {number} millis */
export const clock = (millis) => CLOCK.format(millis);

/** The time of day, with the date unless that is today's. @param {string} time */
export function moment(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date(now()).toDateString() ? SECONDS : FULL).format(date);
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  return `${number(count / 1024 ** power)} ${["bytes", "KiB", "MiB", "GiB"][power]}`;
}

/** A code of the API as words. @param {string} code */
export const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");

/** One argument of a shell command. @param {string} text */
export const quoted = (text) => (/^\w[\w.:/-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
