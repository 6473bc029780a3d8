// What every page needs of its document. Text only ever goes in as text, never as markup.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * Sets an element's text, and hides it if there is none. Text that stays the same is left alone, so that a screen
 * reader does not read it out again.
 * @param {HTMLElement} element
 * @param {string | null | undefined | false} text
 */
export function show(element, text) {
  element.hidden = !text;
  if (text && element.textContent !== text) element.textContent = text;
}

/** The token of a link that ends in `#token=...`. Browsers send that part to no server. */
export function tokenFromLink() {
  // A second link to the same page does not load it again by itself.
  addEventListener("hashchange", () => location.reload());
  return new URLSearchParams(location.hash.slice(1)).get("token");
}
