/** @typedef {import("../browser/harness.js").Kit} Kit */

/** @param {Kit} kit */
export async function click({ input, open, ask, screenshot }) {
  const page = await open(`data:text/html;charset=utf-8,<button onclick="this.append('!')">${input}</button>`);
  await page.getByRole("button").click();
  await screenshot(page, "harness");
  await ask(await page.getByRole("button").textContent());
}

/** @param {Kit} kit */
export async function brokenPage({ open }) {
  await open("data:text/html,<script>throw new Error('thrown on purpose')</script>");
}
