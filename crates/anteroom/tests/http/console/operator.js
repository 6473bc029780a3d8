// What the console's tests share: the API behind the page's back, and an operator's moves on the page.

import assert from "node:assert/strict";

/** @typedef {import("../../../../testkit/browser/harness.js").Kit} Kit */
/** @typedef {import("playwright-core").Page} Page */

/** @param {Kit} kit */
export function api({ input }) {
  /** @param {string} method @param {string} path @param {unknown} [body] text is sent as it is @returns {Promise<any>} */
  return async (method, path, body) => {
    const headers = { Authorization: `Bearer ${input.admin}`, Connection: "close" };
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(`${input.url}/v1/${path}`, { method, headers, body: text });
    assert.ok(response.ok, `${method} ${path} answered ${response.status}`);
    return response.json();
  };
}

/** Opens the console by its link, with the slash that people tend to add. @param {Kit} kit @param {string} token */
export async function operator(kit, token = kit.input.admin, width = 1280) {
  const page = await (await kit.profile({ viewport: { width, height: 800 } })).newPage();
  /** What the browser has logged as an error, failed requests included. @type {string[]} */
  const errors = [];
  page.on("console", (line) => line.type() === "error" && errors.push(`${line.text()} ${line.location().url}`));
  await page.goto(`${kit.input.url}/console/${token && `#token=${token}`}`);
  const [main, dialog] = [page.locator("main:visible"), page.locator("dialog[open]")];
  /** @param {string} name @param {import("playwright-core").Locator} within */
  const press = (name, within = main) => within.getByRole("button", { name, exact: true }).first().click();
  /** @param {string} name */
  const shows = (name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
  await shows(token ? "Overview" : "Sign in to Anteroom");
  return {
    page,
    main,
    dialog,
    errors,
    press,
    shows,
    sees: (/** @type {string | RegExp} */ text) => main.getByText(text).first().waitFor(),
    follow: (/** @type {string | RegExp} */ name) => main.getByRole("link", { name }).first().click(),
    /** @param {string} address @param {string} title */
    async visit(address, title) {
      await page.evaluate((hash) => location.assign(hash), address);
      await shows(title);
    },
    /** @param {string} name */
    async confirm(name) {
      await press(name, dialog);
      await page.getByRole("button", { name, exact: true }).and(dialog.locator("button")).waitFor({ state: "hidden" });
    },
  };
}
