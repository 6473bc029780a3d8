// One document.

import { call, credentials, download, getVerbatim, path, request } from "../api.js";
import { bytes, now } from "../format.js";
import { askFirst, askFor, perform } from "../parts/dialogs.js";
import { jsonCard } from "../parts/json.js";
import { button, card, facts, heading, notice } from "../parts/layout.js";
import { badge, causeNotice, exactly } from "../parts/values.js";
import { address } from "../route.js";
import { has, may, me } from "../session.js";
import { h } from "../view.js";

/** @typedef {import("../types.js").Upload} Upload */

/** A ready job still waits, but a ready document is done. @param {{state: string}} upload */
export const stateBadge = ({ state }) => badge(state === "ready" ? "done" : state, state);

/** @param {Upload} upload */
export function documentActions({ id, name, group, error }) {
  const again = (/** @type {string=} */ password) => call("POST", path`documents/${id}/retry`, { password });
  const retry = () =>
    error?.code === "password"
      ? askFor({
          title: `Retry ${name}`,
          fields: [{ name: "password", label: "Its password", type: "password", help: "It is never stored" }],
          verb: "Retry",
          act: ({ password }) => again(password).then(() => `${name} is in line again`),
        })
      : perform(`${name} is in line again`, () => again(undefined));
  const remove = () =>
    askFirst({
      title: `Delete ${name}?`,
      text: "The uploaded file and its preview are deleted. This cannot be undone.",
      verb: "Delete the document",
      async act() {
        await call("DELETE", path`documents/${id}`);
        if (location.hash.includes(id)) location.assign("#/documents");
        return `Deleted ${name}`;
      },
    });
  return may("documents", group) && [error && button("Retry", retry), button("Delete", remove, "danger")];
}

/** The viewer's address ends up in the history, so it gets a token for this one document where that can be had. @param {string} id */
async function openViewer(id) {
  // A token cannot issue one that outlives it.
  const endsSoon = me.expires_at !== null && Date.parse(me.expires_at) - now() < 7_200_000;
  const narrow = { user: "console viewer", grants: [`document/${id}:view`], expires_in: endsSoon ? null : "1h" };
  const { token } = has("tokens:issue") ? await call("POST", "tokens", narrow) : credentials;
  open(path`view/${id}#token=${token}`, "_blank", "noopener");
}

/** The first page of the document on screen. An `img` could not send the token. @type {?{id: string, image: ImageBitmap}} */
let cover = null;

/** @param {string} id */
async function firstPage(id) {
  if (cover?.id !== id) {
    const response = await request("GET", path`documents/${id}/pages/1?width=800`).catch(() => null);
    if (!response) return null;
    cover = { id, image: await createImageBitmap(await response.blob()) };
  }
  const canvas = h("canvas", {
    width: cover.image.width,
    height: cover.image.height,
    role: "img",
    "aria-label": "The first page",
  });
  canvas.getContext("2d")?.drawImage(cover.image, 0, 0);
  return card({ title: "First page" }, canvas);
}

/** @type {import("../route.js").Page} */
export async function documentPage({ name: id }) {
  const { text, value } = await getVerbatim(path`documents/${id}`);
  /** @type {Upload} */
  const upload = value;
  const { name, group, error } = upload;
  const mayView = may("documents", group, "view") || may("documents", group, "read") || may("document", id, "view");
  const about = facts([
    ["Id", id],
    ["Group", h("a", { href: address("documents", "", { group }) }, group)],
    ["Owner", upload.owner],
    ["Key", upload.key],
    ["Size", bytes(upload.size)],
    ["Format", upload.format],
    ["Pages", upload.pages],
    ["Attempts", upload.attempt],
    ["Ahead of it", upload.ahead],
    ["Expected to start", exactly(upload.estimated_start)],
    ["Uploaded", exactly(upload.uploaded_at)],
    ["Ended", exactly(upload.ended_at)],
  ]);
  const tools = [
    mayView &&
      upload.state === "ready" &&
      button("View", () => perform("Opened the viewer", () => openViewer(id)), "primary"),
    upload.may_download &&
      button("Download", () => perform(`Saved ${name}`, () => download(path`documents/${id}/original`, name))),
    ...(documentActions(upload) || []),
  ];
  return [
    heading({ title: name, trail: [["Documents", "#/documents"]], beside: stateBadge(upload), tools }),
    causeNotice("Why it waits", upload.waiting_for),
    error && notice("bad", h("h2", {}, "It has no preview", h("code", {}, error.code)), h("p", {}, error.detail)),
    card({}, about),
    h(
      "div",
      { class: "columns" },
      mayView && upload.pages_ready > 0 && (await firstPage(id)),
      jsonCard("Data", text, "data"),
    ),
  ];
}
