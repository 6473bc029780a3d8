// The form that asks for a token.

import { byId } from "../../dom.js";
import { copyable } from "../parts/layout.js";
import { h } from "../view.js";

/** @param {(given: {token: string, namespace: string}) => unknown} signIn @param {string} [why] the last try failed */
export function askForToken(signIn, why) {
  const field = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signIn({ token: field.value.trim(), namespace: "" });
  };
  const form = h(
    "form",
    { onsubmit },
    h("img", { src: "assets/icon.svg", alt: "", width: 44, height: 44 }),
    h("h1", {}, "Sign in to Anteroom"),
    // Password managers want a name to file the token under.
    h("input", { hidden: true, autocomplete: "username", value: "anteroom" }),
    h("label", {}, h("b", {}, "Token"), field),
    why && h("p", { class: "bad", role: "alert" }, why),
    h("button", { class: "button primary" }, "Sign in"),
    h(
      "p",
      { class: "muted" },
      "Any token works, and shows what its grants allow. The admin token is in the server's data folder:",
    ),
    copyable("cat anteroom-data/admin-token"),
  );
  document.title = "Sign in · Anteroom";
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  byId("app").hidden = true;
  byId("main").replaceChildren();
  byId("gate").hidden = false;
  byId("gate").replaceChildren(h("main", { class: "card" }, form));
  field.focus();
}
