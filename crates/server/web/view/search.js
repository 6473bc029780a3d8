// Finding words in the whole document, whether or not their pages have been drawn.

/** @typedef {import("./page.js").Page} Page */

/** A line may break at a space, and in Chinese between any two characters. @param {string} query */
function patternOf(query) {
  const escape = (/** @type {string} */ letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
  const between = (/** @type {string} */ letter) => (/\p{Script=Han}|[\u3000-\u30ff\uff00-\uffef]/u.test(letter) ? "\\s*" : "");
  const word = (/** @type {string} */ text) =>
    [...text].map((letter, place) => (place > 0 ? between(letter) : "") + escape(letter)).join("");
  return new RegExp(query.split(/\s+/).map(word).join("\\s+"), "giu");
}

export class Search {
  /** @type {"idle" | "searching" | "done" | "failed"} */
  state = "idle";
  /** The page of each match, in order. @type {number[]} */
  matches = [];
  current = 0;
  /** @type {RegExp | null} */
  #pattern = null;
  /** Each page's text. @type {Promise<string[]> | undefined} */
  #texts;

  /** @param {import("./desk.js").Desk} desk @param {() => void} onChange */
  constructor(desk, onChange) {
    this.desk = desk;
    this.onChange = onChange;
  }

  /** Goes to the first match from the page being read. An empty query ends the search. @param {string} query */
  async find(query) {
    const pattern = (this.#pattern = query.trim() ? patternOf(query.trim()) : null);
    Object.assign(this, { matches: [], current: 0, state: pattern ? "searching" : "idle" });
    this.onChange();
    if (!pattern) return this.desk.pages.forEach((page) => page.mark(null, -1));
    this.#texts ??= this.desk.pages[0].source.insist("/text").then(async (text) => (await text.text()).split("\f"));
    const texts = await this.#texts.catch(() => (this.#texts = undefined));
    if (pattern !== this.#pattern) return;
    this.state = texts ? "done" : "failed";
    this.matches = (texts ?? []).flatMap((text, place) => Array.from(text.matchAll(pattern), () => place + 1));
    this.current = Math.max(this.matches.findIndex((number) => number >= this.desk.number), 0);
    this.move(0);
  }

  /** @param {number} by */
  async move(by) {
    const current = (this.current = (this.current + by + this.matches.length) % (this.matches.length || 1));
    this.onChange();
    this.desk.near.forEach((page) => this.mark(page));
    const page = this.desk.pages[this.matches[current] - 1];
    if (!page) return;
    await this.mark(page);
    if (current !== this.current) return;
    this.desk.reveal(page.element.querySelector("mark.current") ?? page.element);
  }

  /** @param {Page} page */
  mark(page) {
    const place = this.matches[this.current] === page.number ? this.current - this.matches.indexOf(page.number) : -1;
    return page.mark(this.#pattern, place);
  }
}
