// Building elements, and bringing those on screen up to date. Text only ever goes in as text, never as markup.

/** @typedef {Node | string | number | null | undefined | false} Piece */
/** @typedef {Piece | readonly (Piece | readonly (Piece | readonly Piece[])[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Properties */

const HANDLERS = [
  "onclick",
  "onsubmit",
  "onchange",
  "oninput",
  "onkeydown",
  "onpointermove",
  "onpointerleave",
  "onblur",
];

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Properties} properties @param {Content[]} content
 */
function fill(element, properties, content) {
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    // The content security policy forbids the attribute, and allows this.
    else if (name === "style") element.style.cssText = String(value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const piece of content.flat(3)) {
    if (piece != null && piece !== false && piece !== "") element.append(piece instanceof Node ? piece : String(piece));
  }
  return element;
}

/**
 * An element. Siblings that come and go need a `data-key`, so that the focus stays with the right one.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Properties} properties @param {Content[]} content
 */
export const h = (tag, properties = {}, ...content) => fill(document.createElement(tag), properties, content);

/** @param {keyof SVGElementTagNameMap} tag @param {Properties} properties @param {Content[]} content */
export const svg = (tag, properties = {}, ...content) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, content);

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? (node.getAttribute("data-key") ?? "") : ""}`;

/**
 * Makes `parent` show `content` with the fewest changes, which leaves focus, selection and half-typed text alone.
 * @param {Element} parent @param {Content[]} content
 */
export function update(parent, ...content) {
  updateChildren(parent, h("div", {}, ...content));
}

/** @param {Node} shown @param {Node} wanted */
function updateChildren(shown, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of shown.childNodes) {
    const alike = spare.get(identity(child)) ?? [];
    alike.push(child);
    spare.set(identity(child), alike);
  }
  const pairs = [...wanted.childNodes].map((fresh) => ({ fresh, old: spare.get(identity(fresh))?.shift() }));
  [...spare.values()].flat().forEach((child) => child.remove());
  let place = shown.firstChild;
  for (const { fresh, old } of pairs) {
    if (old) updateNode(old, fresh);
    if (old && old === place) place = old.nextSibling;
    else shown.insertBefore(old ?? fresh, place);
  }
}

/** @param {Node} shown @param {Node} wanted */
export function updateNode(shown, wanted) {
  if (!(shown instanceof HTMLElement || shown instanceof SVGElement) || !(wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) === value) continue;
    if (name === "style") shown.style.cssText = value;
    else shown.setAttribute(name, value);
  }
  for (const name of HANDLERS) Reflect.set(shown, name, Reflect.get(wanted, name));
  updateChildren(shown, wanted);
}
