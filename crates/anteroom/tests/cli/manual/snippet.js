// Runs a snippet of the manual as a module in a page, and keeps that open.

/** @param {import("../../../../testkit/browser/harness.js").Kit} kit */
export async function run(kit) {
  const page = await kit.open(`${kit.input.url}/healthz`);
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await page.addScriptTag({ type: "module", content: kit.input.code });
  await Promise.race([failure, page.waitForEvent("close", { timeout: 0 })]);
}
