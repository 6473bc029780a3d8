import assert from "node:assert/strict";

/** @typedef {import("../../../../testkit/browser/harness.js").Kit} Kit */
/** @typedef {import("playwright-core").Page} Page */

const PHONE = { viewport: { width: 360, height: 700 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };

/** @param {Pick<Page, "getByText">} page @param {string} words */
const sees = (page, words) => page.getByText(words).filter({ visible: true }).first().waitFor();
/** @param {Pick<Page, "locator">} page @param {number} number */
const drawn = (page, number) => page.locator(`.page[data-number="${number}"]:has(img):has(.text)`).waitFor();
/** @param {Page} page */
const pageWidth = async (page) => (await page.locator(".page").first().boundingBox())?.width ?? 0;

/** @param {Kit} kit */
export async function arriving({ input, open, ask, screenshot }) {
  const page = await open(input);
  page.on("framenavigated", () => assert.fail("the page was loaded again"));
  await sees(page, "About 2 documents are ahead");
  await sees(page, "paused");
  await screenshot(page, "view-queued");
  await ask("one leaves");
  await sees(page, "1 document is ahead");
  await ask("first page");
  await drawn(page, 1);
  await sees(page, "Preparing the other pages");
  assert.equal(await page.locator(".page").count(), 1);
  await screenshot(page, "view-first-page");
  await ask("the rest");
  await sees(page, "120 pages");
  await drawn(page, 2);
  assert.ok(await page.getByRole("button", { name: "Download" }).isHidden());
}

/** @param {Kit} kit */
export async function reading({ input, open, profile, screenshot }) {
  const page = await open(input.long);
  await drawn(page, 1);
  assert.equal(await page.locator("h1").textContent(), "<img src=x onerror=alert(1)>.pdf");
  assert.equal(await page.locator(".page").count(), 40);
  assert.ok((await page.locator(".page img").count()) <= 3);

  // The unseen text lies where the drawn text is, which begins an inch from the edge.
  const words = page.getByText("Page 1 says hay");
  const [text, sheet] = [await words.boundingBox(), await page.locator(".page").first().boundingBox()];
  assert.ok(text && sheet && Math.abs(text.x - sheet.x - 72 * (96 / 72) * 1.25) < 3);
  await page.mouse.dblclick(text.x + 5, text.y + text.height / 2);
  assert.equal(await page.evaluate(() => getSelection()?.toString().trim()), "Page");

  await page.getByLabel("Go to page").fill("30");
  await page.keyboard.press("Enter");
  await drawn(page, 30);
  await page.locator('.page[data-number="1"]:not(:has(img))').waitFor({ state: "attached" });
  const before = await pageWidth(page);
  await page.getByLabel("Zoom in").click();
  await sees(page, "150%");
  assert.ok((await pageWidth(page)) > before * 1.1);
  assert.equal(await page.getByLabel("Go to page").inputValue(), "30");

  await page.keyboard.press("Control+f");
  await page.keyboard.type("SAYS needle");
  await sees(page, "2 of 2");
  await page.locator('.page[data-number="38"] mark.current').waitFor();
  await page.keyboard.press("Enter");
  await page.locator('.page[data-number="19"] mark.current').waitFor();
  await page.waitForFunction(() => /** @type {HTMLInputElement} */ (document.getElementById("page")).value === "19");
  await drawn(page, 19);
  await screenshot(page, "view-search");
  await page.keyboard.type("(");
  await sees(page, "No match");

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Download").click()]);
  assert.match(download.suggestedFilename(), /img src=x.*\.pdf$/);
  assert.equal(await download.failure(), null);

  const phone = await open(input.chinese, await profile({ ...PHONE, locale: "zh-CN" }));
  await drawn(phone, 1);
  await sees(phone, "共 1 页");
  await phone.getByRole("button", { name: "在文档中查找" }).tap();
  await phone.keyboard.insertText("工作");
  assert.equal(await phone.locator("mark.current").first().textContent(), "工作");
  assert.ok(await phone.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  assert.ok((await pageWidth(phone)) <= PHONE.viewport.width);
  await screenshot(phone, "view-phone");
  await phone.getByRole("button", { name: "English" }).tap();
  await sees(phone, "1 page");
}

/** @param {Kit} kit */
export async function troubles({ input, open, profile, ask, screenshot }) {
  const page = await open(input.locked, await profile(PHONE));
  await sees(page, "needs a password");
  await sees(page, "for this link only");
  await screenshot(page, "view-password");
  for (const [password, outcome] of [
    ["wrong", "That password did not open it"],
    ["sesame", "1 page"],
  ]) {
    await page.getByLabel("Password").fill(password);
    await page.getByRole("button", { name: "Open" }).click();
    await sees(page, outcome);
  }
  await drawn(page, 1);

  const address = input.broken.split("#")[0];
  await page.goto(address);
  await sees(page, "This link is incomplete");
  await page.goto(`${address}?lang=zh-CN#token=made-up`);
  await sees(page, "链接已失效");
  await page.goto(input.broken);
  await sees(page, "This file cannot be read");
  await sees(page, "Download the file");
  await screenshot(page, "view-failed");
  await ask("kill");
  await sees(page, "The connection is lost");
  await ask("restart and delete");
  await sees(page, "This document is not here");
}

/** @param {Kit} kit */
export async function framing({ input, open, profile }) {
  const frame = (/** @type {string} */ src) => document.body.append(Object.assign(document.createElement("iframe"), { src }));
  const tabs = await profile();
  const allowed = await open(input.allowed, tabs);
  await allowed.evaluate(frame, input.link);
  await drawn(allowed.frameLocator("iframe"), 1);

  // The refusal is expected here, so it must not count as a fault of the page.
  tabs.removeAllListeners("console");
  const other = await open(input.other, tabs);
  const refused = other.waitForEvent("console", (line) => line.text().includes("frame-ancestors"));
  await other.evaluate(frame, input.link);
  await refused;

  const ours = await open(input.link, tabs);
  for (const original of input.originals) {
    const saved = ours.waitForEvent("download");
    await ours.evaluate((href) => location.assign(href), original);
    await saved;
  }
  assert.equal(await ours.evaluate(() => localStorage.length), 0);
}

/** @param {Kit} kit */
export async function attachments({ input, open, profile, ask, screenshot }) {
  const page = await open(input.url, await profile({ viewport: { width: 1280, height: 800 } }));
  const row = (/** @type {string} */ name) => page.getByRole("listitem").filter({ hasText: name });
  const viewer = page.frameLocator("#viewer");
  await sees(row("各科室文件数量.csv"), "1 page");
  await page.getByRole("button", { name: "通知.doc" }).click();
  await sees(viewer, "年度档案整理工作");
  await screenshot(page, "attachments");

  await ask("pause");
  await page.getByLabel("Direction").selectOption("outgoing");
  await page.getByLabel("From or to").fill("The auditors");
  await page.getByLabel("Subject").fill("<b>Accounts</b>");
  await page.getByRole("button", { name: "Add letter" }).click();
  await page.getByRole("article").filter({ hasText: "<b>Accounts</b>" }).locator("input").setInputFiles(input.files);
  await sees(row("Damaged.docx"), "Converting");
  await page.getByRole("button", { name: "Accounts.xlsx" }).click();
  await sees(viewer, "This document is next");

  await ask("cut the power, and resume");
  await sees(viewer, "Turnover");
  await sees(row("Accounts.xlsx"), "1 page");
  await sees(row("Damaged.docx"), "No preview");
  await row("Accounts.xlsx").getByLabel("Remove").click();
  await row("Accounts.xlsx").waitFor({ state: "detached" });
}

/** @param {Kit} kit */
export async function expiring({ input, open, ask }) {
  const waiting = await open(input.queued);
  await sees(waiting, "This document is next");
  // A browser has six connections to a server, for all its tabs and frames.
  assert.doesNotMatch((await waiting.waitForRequest(/\/v1\/documents\//)).url(), /wait=/);

  const page = await open(input.ready);
  await drawn(page, 1);
  await ask("revoke");
  await page.getByLabel("Go to page").fill("20");
  await page.keyboard.press("Enter");
  await sees(page, "This link has expired");
}
