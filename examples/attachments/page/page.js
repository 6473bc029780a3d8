// The register's page. It knows nothing of Anteroom but the links that the office gives it.

/** @typedef {{id: number, name: string, preview_url: string | null, pages: number | null, error: string | null}} Attachment */
/** @typedef {{id: number, direction: string, subject: string, party: string, day: string, attachments: Attachment[]}} Letter */

const REFRESH_MS = 1000;

/** @param {string} selector @param {ParentNode} within @returns {any} */
const find = (selector, within = document) => within.querySelector(selector);

/** @param {string} method @param {string} path @param {Record<string, string>} [query] @param {Blob} [body] */
async function call(method, path, query, body) {
  const answer = await fetch(`/api/${path}?${new URLSearchParams({ clerk: find("#clerk").value, ...query })}`, { method, body });
  const value = await answer.json();
  if (!answer.ok) throw new Error(value.detail);
  return value;
}

/** Does something, says so if it fails, and shows the result. @param {() => Promise<unknown>} action */
async function act(action) {
  const failure = await action().then(() => "", (error) => error.message);
  Object.assign(find("#notice"), { textContent: failure, hidden: !failure });
  await refresh();
}

/**
 * Makes the children of `list` stand for `items`. Those that are there stay, with their focus and scroll position.
 * @template {{id: number}} Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {string} template
 * @param {(element: HTMLElement, item: Item) => void} draw
 */
function mirror(list, items, template, draw) {
  const wanted = new Set(items.map(({ id }) => `${template}-${id}`));
  [...list.children].filter((child) => !wanted.has(child.id)).forEach((child) => child.remove());
  items.forEach((item, place) => {
    const id = `${template}-${item.id}`;
    if (list.children[place]?.id !== id) {
      const fresh = find(`#${template}`).content.firstElementChild.cloneNode(true);
      list.insertBefore(Object.assign(fresh, { id }), list.children[place]);
    }
    draw(/** @type {HTMLElement} */ (list.children[place]), item);
  });
}

/** @param {Element} element @param {string} text */
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {HTMLElement} element @param {Letter} letter */
function drawLetter(element, { id, direction, subject, party, day, attachments }) {
  element.dataset.direction = direction;
  write(find(".direction", element), direction);
  write(find(".party", element), `${direction === "incoming" ? "From" : "To"} ${party} · ${day}`);
  write(find("h2", element), subject);
  const waiting = attachments.filter(({ preview_url, error }) => !preview_url && !error).length;
  write(find(".tally", element), waiting > 0 ? `${waiting} of ${attachments.length} to convert` : "");
  mirror(find("ul", element), attachments, "attachment", drawAttachment);
  const picker = find("input", element);
  picker.onchange = () =>
    act(async () => {
      const files = [...picker.files];
      picker.value = "";
      /** @type {string[]} */
      const refusals = [];
      for (const file of files) {
        const upload = call("POST", `letters/${id}/attachments`, { name: file.name }, file);
        await upload.catch((error) => refusals.push(`${file.name} was not attached: ${error.message}`));
      }
      if (refusals.length > 0) throw new Error(refusals.join("\n"));
    });
}

/** @param {HTMLElement} element @param {Attachment} attachment */
function drawAttachment(element, { id, name, preview_url, pages, error }) {
  element.dataset.state = preview_url ? "ready" : error ? "failed" : "waiting";
  const failure = error === "password" ? "Needs a password" : "No preview";
  write(find(".state", element), preview_url ? `${pages} ${pages === 1 ? "page" : "pages"}` : error ? failure : "Converting…");
  const opener = find(".name", element);
  write(opener, name);
  opener.onclick = () =>
    act(async () => {
      Object.assign(find("#viewer"), { src: (await call("POST", `attachments/${id}/link`)).link, hidden: false });
      find("[aria-current]")?.removeAttribute("aria-current");
      opener.setAttribute("aria-current", "true");
      find("aside").scrollIntoView();
    });
  find(".remove", element).onclick = () =>
    act(async () => {
      await call("DELETE", `attachments/${id}`);
      if (opener.hasAttribute("aria-current")) find("#viewer").hidden = true;
    });
}

async function refresh() {
  mirror(find("#letters"), await call("GET", "letters"), "letter", drawLetter);
}

find("#new").onsubmit = (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const { direction, subject, party } = find("#new").elements;
  act(async () => {
    await call("POST", "letters", { direction: direction.value, subject: subject.value, party: party.value });
    subject.value = party.value = "";
  });
};

find("#flood").onclick = () =>
  act(async () => {
    const letter = await call("POST", "letters", { direction: "incoming", subject: "Old files", party: "the archive" });
    for (let number = 1; number <= 500; number++) {
      const file = new Blob([`{\\rtf1\\ansi Old file number ${number}.\\par}`]);
      await call("POST", `letters/${letter.id}/attachments`, { name: `File ${number}.doc`, clerk: "the archive" }, file);
    }
  });

for (;;) {
  await refresh().catch(() => undefined);
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
