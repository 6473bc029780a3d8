// Payloads, indented. They are taken from the answer's text, since parsing would round large numbers.

import { h } from "../view.js";
import { card } from "./layout.js";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}:,]|[^\s"[\]{}:,]+/g;
/** More would make the page slow, and nobody reads it here. */
const MOST_TOKENS = 3000;
const MOST_CHARACTERS = 5000;

/** @param {string} token */
const depthChange = (token) => (token === "{" || token === "[" ? 1 : token === "}" || token === "]" ? -1 : 0);

/** The tokens of one member of an object, or one item of an array. @param {string[]} tokens @param {string | number} step */
function member(tokens, step) {
  let [depth, start, place] = [0, 1, 0];
  for (const [end, token] of tokens.entries()) {
    depth += depthChange(token);
    if (depth > (token === "," ? 1 : 0)) continue;
    if (step === place++) return tokens.slice(start, end);
    if (tokens[start] === `"${step}"`) return tokens.slice(start + 2, end);
    start = end + 1;
  }
  return [];
}

/** @param {string[]} tokens */
function indented(tokens) {
  let depth = 0;
  const lineBreak = () => `\n${"  ".repeat(depth)}`;
  return tokens.map((token, place) => {
    const change = depthChange(token);
    depth += change;
    if (change !== 0 && depthChange(tokens[place + change]) === -change) return token;
    if (change > 0 || token === ",") return token + lineBreak();
    if (change < 0) return lineBreak() + token;
    if (token === ":") return ": ";
    const style = tokens[place + 1] === ":" ? "muted" : token.startsWith('"') ? "good" : "calm";
    return h("span", { class: style }, token.length > MOST_CHARACTERS ? `${token.slice(0, MOST_CHARACTERS)}…` : token);
  });
}

/**
 * The value at `steps` in an answer, unless there is none.
 * @param {string} title @param {string} answer @param {(string | number)[]} steps
 */
export function jsonCard(title, answer, ...steps) {
  const tokens = steps.reduce(member, [...(answer.match(TOKEN) ?? [])]);
  if (tokens.length === 0 || tokens[0] === "null") return null;
  const isCut = tokens.length > MOST_TOKENS || tokens.some((token) => token.length > MOST_CHARACTERS);
  return card(
    {
      title,
      tools: isCut && h("small", { class: "muted" }, "Shortened. The API and the command line give all of it."),
    },
    h("pre", { tabindex: 0 }, indented(tokens.slice(0, MOST_TOKENS))),
  );
}
