// Questions, forms, and word of what an action did.

import { byId } from "../../dom.js";
import { Problem } from "../api.js";
import { refresh } from "../live.js";
import { h } from "../view.js";
import { button, copyable } from "./layout.js";

const TOAST_MS = 5000;

/** @typedef {{name: string, label: string, help?: string, value?: string, choices?: string[], type?: string}} Field */
/** @typedef {(given: Record<string, string>) => Promise<string>} Act Does it, and says what it did. */

/** @param {string} text */
function toast(text, tone = "") {
  const note = byId("toasts").appendChild(h("p", { class: tone }, text));
  setTimeout(() => note.remove(), tone ? 2 * TOAST_MS : TOAST_MS);
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof Problem) return `${error.field ? `${error.field}: ` : ""}${error.message}`;
  if (error instanceof TypeError) return "The server did not answer, so this may or may not have been done";
  return error instanceof Error ? error.message : String(error);
}

/** An action that needs no question. @param {string} done @param {() => Promise<unknown>} act */
export async function perform(done, act) {
  await act().then(
    () => toast(done),
    (error) => toast(explain(error), "bad"),
  );
  refresh();
}

/** @param {string} title @param {import("../view.js").Content} content @param {string} style */
function open(title, content, style = "") {
  const dialog = h("dialog", { class: `card ${style}`, "aria-label": title }, h("h2", {}, title), content);
  dialog.onclose = () => dialog.remove();
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** @param {Field} field */
function control({ name, label, help, value, choices, type }) {
  const input = choices
    ? h(
        "select",
        { name },
        choices.map((choice) => h("option", { selected: choice === value }, choice)),
      )
    : type === "lines"
      ? h("textarea", { name, rows: 4, spellcheck: "false" }, value)
      : h("input", { name, value, type, autocomplete: "off", spellcheck: "false" });
  return h("label", {}, h("b", {}, label), input, help && h("small", { class: "muted" }, help));
}

/**
 * A form, which stays open with the server's reason if that refuses.
 * @param {{title: string, text?: string, fields?: Field[], verb: string, act: Act, isDestructive?: boolean}} question
 */
export function askFor({ title, text, fields = [], verb, act, isDestructive }) {
  const refusal = h("p", { class: "bad", role: "alert" });
  const submit = h("button", { class: `button primary ${isDestructive ? "danger" : ""}` }, verb);
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    const given = [...new FormData(form)].map(([name, value]) => [
      name,
      name === "password" ? value : String(value).trim(),
    ]);
    try {
      toast(await act(Object.fromEntries(given)));
      dialog.close();
      refresh();
    } catch (error) {
      refusal.textContent = explain(error);
      const culprit = error instanceof Problem && form.elements.namedItem(error.field ?? "");
      if (culprit instanceof HTMLElement) culprit.focus();
    }
    submit.ariaDisabled = null;
  };
  const back = button("Go back", () => dialog.close());
  // Unless there is something to type, the way back has the focus: a stray Enter destroys nothing.
  back.autofocus = fields.every((field) => field.choices);
  const tools = h("div", { class: "tools" }, back, submit);
  const controls = fields.length > 0 && h("div", { class: "fields" }, fields.map(control));
  const form = h("form", { onsubmit }, text && h("p", { class: "muted" }, text), controls, refusal, tools);
  const dialog = open(title, form, fields.length > 4 ? "roomy" : "");
}

/**
 * Asks before something is destroyed. With `name`, that has to be typed.
 * @param {{title: string, text: string, verb: string, name?: string, fields?: Field[], act: Act}} question
 */
export function askFirst({ name, fields, act, ...question }) {
  askFor({
    ...question,
    isDestructive: true,
    fields: name ? [{ name: "name", label: "Type its name to confirm" }] : fields,
    async act(given) {
      if (name && given.name !== name.trim()) throw new Error(`That is not its name, which is ${name}`);
      return act(given);
    },
  });
}

/** Shows a secret that cannot be read again. @param {string} title @param {string} secret */
export function reveal(title, secret) {
  const warning = h("p", { class: "muted" }, "Copy it now. It is shown this once.");
  const tools = h(
    "div",
    { class: "tools" },
    button("Done", () => dialog.close(), "primary"),
  );
  const dialog = open(title, h("form", {}, warning, copyable(secret), tools));
}
