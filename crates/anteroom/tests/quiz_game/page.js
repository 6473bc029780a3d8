import assert from "node:assert/strict";

/** @param {import("../../../testkit/browser/harness.js").Kit} kit */
export async function organise({ input: [first, second], open, screenshot }) {
  const page = await open(first);
  /** @param {string} name */
  const button = (name) => page.getByRole("button", { name }).first();
  const title = "<b>Rivers</b> & 江河";

  await button("New game").click();
  await page.getByLabel("Title").fill(title);
  await page.getByLabel("Questions, one").fill("Which is longest?\nWhich is deepest?");
  await button("Save draft").click();
  await button("Publish").click();
  await page.getByText("needs a player").waitFor();

  await button("Edit").click();
  await page.getByLabel("Players").fill("Ada\nGrace");
  await screenshot(page, "quiz-form");
  await button("Save draft").click();
  await page.getByText("2 players").waitFor();
  await button("Publish").dblclick({ delay: 150 });
  await button("Withdraw").click();
  await button("Edit").click();
  await page.getByLabel("Starts").fill("2020-01-01T09:00");
  await button("Save draft").click();
  await page.getByText("2020").waitFor();
  await button("Publish").click();
  await page.getByText("Running").waitFor();

  await Promise.all([page.waitForResponse("**/partner/off"), page.getByRole("switch").click()]);
  await button("Finish now").click();
  await page.getByText("Dead letter:").waitFor();
  await button("New game").click();
  await page.getByLabel("Title").fill("Capitals of Asia");
  await page.getByLabel("Kind").selectOption("arena");
  await button("Save draft").click();
  await page.getByText("Capitals of Asia").waitFor();
  await screenshot(page, "quiz-dead-letter");

  const other = await open(second);
  await other.setViewportSize({ width: 390, height: 900 });
  await other.getByText("Dead letter:").waitFor();
  await Promise.all([other.waitForResponse("**/partner/on"), other.getByRole("switch").click()]);
  await other.getByRole("button", { name: "Send again" }).click();
  await page.getByText("The partner has been told.").waitFor();
  await other.locator("#notices li").waitFor();
  assert.equal(await page.locator("article h2").last().textContent(), title);
  await screenshot(other, "quiz-phone");
}
