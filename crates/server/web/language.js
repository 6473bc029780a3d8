// Which language a page speaks: the one in `?lang=`, or else the first of the browser's that it knows.

/** @typedef {"en" | "zh-CN"} Language */

/** Each in its own words. @type {Record<Language, string>} */
const NAMES = { en: "English", "zh-CN": "中文" };

/** @param {string | null} tag @returns {Language | undefined} */
function known(tag) {
  const base = tag?.toLowerCase().split("-")[0];
  return base === "zh" ? "zh-CN" : base === "en" ? "en" : undefined;
}

/** What is appended to a finished link lands behind its `#token=`. */
const asked = [location.search, location.hash].map((part) => new URLSearchParams(part.slice(1)).get("lang"));

/** @type {Language} */
let language = [...asked, ...navigator.languages].map(known).find(Boolean) ?? "en";

/**
 * Gives a page its words, and makes `button` switch between the languages.
 * @template Words
 * @param {Record<Language, Words>} dictionaries
 * @param {HTMLElement} button
 * @param {() => void} redraw
 * @returns {() => Words} The words of the present language.
 */
export function speak(dictionaries, button, redraw) {
  const other = () => (language === "en" ? "zh-CN" : "en");
  const label = () => {
    document.documentElement.lang = language;
    Object.assign(button, { lang: other(), textContent: NAMES[other()] });
  };
  button.addEventListener("click", () => {
    language = other();
    const address = new URL(location.href);
    address.searchParams.set("lang", language);
    history.replaceState(null, "", address);
    label();
    redraw();
  });
  label();
  return () => dictionaries[language];
}

/** The time of day, in the reader's zone and habits. @param {string | number} time */
export function clockTime(time) {
  const locale = navigator.languages.find((tag) => known(tag) === language) ?? language;
  return new Date(time).toLocaleTimeString(locale, { timeStyle: "short" });
}
