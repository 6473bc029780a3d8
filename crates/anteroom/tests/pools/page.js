// The waiting page in Chromium. The pool `lab` is attended, and has the one resource `scope`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {import("../../../testkit/browser/harness.js").Kit} Kit */
/** @typedef {import("playwright-core").Page} Page */

/** What the lab's manager does meanwhile. @param {Kit} kit */
function manager({ input }) {
  /** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
  async function call(method, path, body) {
    const headers = { Authorization: `Bearer ${input.admin}`, Connection: "close" };
    const response = await fetch(`${input.url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    assert.ok(response.ok, `${method} ${path} answered ${response.status}`);
    return response.json();
  }
  return {
    call,
    set: (/** @type {object} */ settings) => call("PUT", "pools/lab", settings),
    join: (/** @type {string[]} */ ...users) => call("POST", "pools/lab/tickets", users.map((user) => ({ user }))),
    end: (/** @type {{id: string}} */ ticket) => call("DELETE", `tickets/${ticket.id}`),
    /** @returns {Promise<any[]>} */
    tickets: async (user = "ada") => (await call("GET", `pools/lab/tickets?user=${user}`)).items,
    async link(user = "ada", pool = "lab") {
      const { token } = await call("POST", "tokens", { user, grants: [`pools/${pool}:join`] });
      return `${input.url}/wait/${encodeURIComponent(pool)}#token=${token}`;
    },
  };
}

/** @param {Page | Page[]} pages @param {string} heading */
function says(pages, heading) {
  return Promise.all([pages].flat().map((page) => page.getByRole("heading", { name: heading, exact: true }).waitFor()));
}

/** @param {Page} page @param {string} name */
const click = (page, name) => page.getByRole("button", { name }).click();

/** @param {() => Promise<unknown>} holds */
async function until(holds) {
  for (let tries = 0; !(await holds()); tries += 1) {
    assert.ok(tries < 600, `gave up waiting for ${holds}`);
    await sleep(50);
  }
}

/** @param {Kit} kit */
export async function wholeVisit(kit) {
  const lab = manager(kit);
  const others = await lab.join("a", "b", "c", "d");
  const profile = await kit.profile({ permissions: ["notifications"] });
  await profile.addInitScript(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when = 0) {
      document.body.dataset.tones += "♪";
      start.call(this, when);
    };
    // A device whose clock is an hour fast.
    const { now } = Date;
    Date.now = () => now() + 3_600_000;
  });
  const page = await kit.open(await lab.link(), profile);
  const notifications = () =>
    page.evaluate(async () => {
      const worker = await navigator.serviceWorker.getRegistration("/assets/wait/");
      return (await worker?.getNotifications())?.map(({ title }) => title).join();
    });
  await says(page, "3 people ahead of you");
  await page.getByText("There is no estimate").waitFor();
  await lab.end(others[0]);
  await says(page, "2 people ahead of you");
  await page.getByText("Less than a minute to wait").waitFor();
  assert.equal(await page.title(), "2 people ahead of you · lab");
  await page.getByRole("button", { name: "Turn on sound" }).press("Enter");
  await page.getByRole("button", { name: "Turn on sound" }).waitFor({ state: "hidden" });
  await page.evaluate(() => (document.body.dataset.tones = ""));

  for (const other of others.slice(1)) await lab.end(other);
  await says(page, "It’s your turn");
  assert.equal(await page.title(), "🔔 It’s your turn · lab");
  assert.equal(await page.evaluate(() => document.body.dataset.tones), "♪♪♪");
  await page.getByRole("timer").getByText(/1:[3-5]\d/).waitFor();
  await until(async () => (await notifications()) === "It’s your turn");

  await page.keyboard.press("Enter");
  await says(page, "You have scope");
  await until(async () => (await notifications()) === "");
  const link = await page.locator("a:focus").getAttribute("href");
  const check = `${kit.input.url}/v1/pools/lab/resources/scope/check?token=${link?.replace("/scope?pass=", "")}`;
  assert.equal((await fetch(check)).status, 204);

  for (const key of ["Tab", "Enter", "Escape", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await says(page, "You’re all done");
  await page.reload();
  await says(page, "You’re all done");
  assert.deepEqual((await lab.tickets()).map(({ reason }) => reason), ["released"]);
}

/** @param {Kit} kit */
export async function manyTabs(kit) {
  const lab = manager(kit);
  // The harder case: any tab that joined again would end the ticket.
  await lab.set({ on_conflict: "replace", alive_timeout: "3s" });
  const [link, profile] = [await lab.link(), await kit.profile()];
  const tabs = [await kit.open(link, profile)];
  await says(tabs, "You have scope");
  await tabs[0].reload();
  await says(tabs, "You have scope");
  while (tabs.length < 8) tabs.push(await kit.open(link, profile));
  await says(tabs, "You have scope");

  await lab.set({ idle_after: "100ms", evict: "always" });
  await says(tabs, "Are you still there?");
  await lab.set({ idle_after: "1h" });
  await says(tabs, "Are you still there?");
  await click(tabs[3], "I’m still here");
  await says(tabs, "You have scope");
  for (const tab of tabs) assert.equal(await tab.title(), "You have scope · lab");

  // The tab that answered is the one that talks to the server.
  await tabs.splice(3, 1)[0].close();
  await sleep(4000);
  const tickets = await lab.tickets();
  assert.deepEqual(tickets.map(({ state }) => state), ["holding"]);
  await lab.end(tickets[0]);
  await says(tabs, "Your visit was ended");
}

/** @param {Kit} kit */
export async function hiddenTabs(kit) {
  const lab = manager(kit);
  const [holder] = await lab.join("holder");
  await lab.set({ alive_timeout: "2s" });
  const [link, profile] = [await lab.link(), await kit.profile()];
  // Chromium slows timers only after five minutes out of sight, and never under automation, so that is done here.
  await profile.addInitScript(() => {
    Object.defineProperty(document, "hidden", { value: true });
    /** @param {(work: () => void, delay: number) => unknown} timer */
    const slowed = (timer) => (/** @type {() => void} */ work) => timer(work, 60_000);
    Object.assign(window, { setTimeout: slowed(setTimeout), setInterval: slowed(setInterval) });
  });
  const tabs = [await kit.open(link, profile), await kit.open(link, profile)];
  /** @param {string} title */
  const allAre = (title) => until(async () => (await Promise.all(tabs.map((tab) => tab.title()))).every((t) => t === title));
  await allAre("You’re next · lab");
  await lab.call("POST", "pools/lab/tickets", { user: "urgent", priority: 1, max_wait: "1500ms" });
  await allAre("1 person ahead of you · lab");
  await sleep(4000);
  await lab.end(holder);
  await allAre("🔔 It’s your turn · lab");
  assert.deepEqual((await lab.tickets()).map(({ state }) => state), ["offered"]);
}

/** @param {Kit} kit */
export async function comingBack(kit) {
  const lab = manager(kit);
  const [link, profile] = [await lab.link(), await kit.profile()];
  for (const visit of ["first", "resumed"]) {
    const page = await kit.open(link, profile);
    await says(page, "You have scope");
    assert.equal((await lab.tickets()).length, 1, visit);
    await page.goto("about:blank");
  }
  await lab.set({ on_conflict: "replace" });
  await lab.join("bob", "cy");
  const page = await kit.open(link, profile);
  await says(page, "1 person ahead of you");
  await says(await kit.open(link), "1 person ahead of you");
  await says(page, "You joined again elsewhere");
}

/** @param {Kit} kit */
export async function serverKill(kit) {
  const lab = manager(kit);
  const [holder] = await lab.join("holder");
  const page = await kit.open(await lab.link());
  await says(page, "You’re next");
  const banner = page.getByText("The connection is lost");
  await kit.ask("kill");
  await banner.waitFor();
  await kit.ask("restart");
  await banner.waitFor({ state: "hidden" });
  await lab.end(holder);
  await says(page, "It’s your turn");

  await kit.ask("kill");
  await click(page, "Start now");
  await kit.ask("restart");
  await says(page, "You have scope");
  assert.equal((await lab.tickets()).length, 1);
}

/** @param {Kit} kit */
export async function endings(kit) {
  const lab = manager(kit);
  const link = await lab.link();
  const page = await kit.open(link);
  await says(page, "You have scope");
  await lab.set({ answer_within: "500ms", idle_after: "100ms", evict: "always" });
  await page.getByText("We asked whether you were still there").waitFor();
  await lab.set({ idle_after: null, max_hold: "500ms" });
  await click(page, "Join the line again");
  await says(page, "Your time is up");

  await lab.set({ max_hold: null, max_waiting: 0 });
  const [holder] = await lab.join("holder");
  await click(page, "Join the line again");
  await says(page, "The line is full");
  await lab.set({ max_waiting: null });
  await says(page, "You’re next");
  await lab.end(holder);
  await says(page, "You missed your turn");

  await lab.set({ alive_timeout: "1s" });
  await click(page, "Join the line again");
  await says(page, "You have scope");
  await page.goto("about:blank");
  await until(async () => (await lab.tickets()).at(-1).state === "ended");
  await page.goBack();
  await says(page, "We lost touch with you");

  for (const [address, heading] of [
    [link.replace(/#.*/, ""), "Open your personal link"],
    [`${link}。`, "This link no longer works"],
    [link.replace("/lab", "/other"), "This link is not for this line"],
    [await lab.link("ada", "other"), "This line is not open"],
    [link.replace("#", "?label=kind=laser#"), "Nothing here fits your request"],
  ]) {
    await says(await kit.open(address), heading);
  }
}

/** @param {Kit} kit */
export async function namesStayText(kit) {
  const lab = manager(kit);
  const name = "<script>document.title=1</script><img src=x>";
  await lab.call("PUT", `pools/${encodeURIComponent(name)}`, { resources: [{ name, link: " JavaScript:alert(1)" }] });
  const page = await kit.open(await lab.link(`=1+1${name}`, name));
  await says(page, `You have ${name}`);
  assert.equal(await page.title(), `You have ${name} · ${name}`);
  assert.deepEqual(await page.locator("header p").allTextContents(), [name, `=1+1${name}`]);
  assert.equal(await page.locator("body script, img[src=x], a").count(), 0);
}

/** @param {Kit} kit */
export async function ownApplication(kit) {
  const lab = manager(kit);
  const token = (await lab.link()).split("#token=")[1];
  const html = `<!doctype html><h1></h1><button>Confirm</button><script type="module">
    import { Visit } from "${kit.input.url}/assets/pools.js";
    const visit = new Visit({ pool: "lab", token: "${token}" });
    visit.addEventListener("change", () => (document.querySelector("h1").textContent = visit.ticket?.state));
    document.querySelector("button").onclick = () => visit.confirm();
    visit.start();
  </script>`;
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(html));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}`;
  await kit.ask(origin);
  const [holder] = await lab.join("holder");
  const page = await kit.open(origin);
  await says(page, "waiting");
  await lab.end(holder);
  await says(page, "offered");
  await click(page, "Confirm");
  await says(page, "holding");
}

/** Leaves screenshots to look at. @param {Kit} kit */
export async function looks(kit) {
  const lab = manager(kit);
  const link = await lab.link("002701");
  const phone = { viewport: { width: 360, height: 680 }, isMobile: true, hasTouch: true };
  const desktop = { viewport: { width: 1000, height: 720 } };
  const others = await lab.join(..."abcdefghijklmn");
  /** @type {Record<string, Page>} */
  const pages = {
    "phone-light-en": await kit.open(link, await kit.profile({ ...phone })),
    "phone-dark-zh": await kit.open(link, await kit.profile({ ...phone, colorScheme: "dark", locale: "zh-CN" })),
    "desktop-dark-en": await kit.open(link, await kit.profile({ ...desktop, colorScheme: "dark" })),
    "desktop-light-zh": await kit.open(link, await kit.profile({ ...desktop })),
  };
  const page = pages["phone-light-en"];
  await click(pages["desktop-light-zh"], "中文");
  await pages["desktop-light-zh"].reload();

  /** @param {string} state @param {string} english @param {string} chinese */
  async function look(state, english, chinese) {
    for (const [name, each] of Object.entries(pages)) {
      await says(each, name.endsWith("zh") ? chinese : english);
      assert.ok(await each.evaluate(() => document.documentElement.scrollWidth <= screen.width), name);
      await kit.screenshot(each, `wait-${state}-${name}`);
    }
  }
  await look("long", "13 people ahead of you", "你前面还有 13 人");
  for (const other of others.slice(0, 10)) await lab.end(other);
  await look("waiting", "3 people ahead of you", "你前面还有 3 人");
  await lab.call("PUT", "pools/lab/resources/scope", { enabled: false });
  await look("nothing-fits", "Nothing fits your request right now", "目前没有符合要求的设备");
  await lab.call("PUT", "pools/lab/resources/scope", { enabled: true });
  for (const other of others.slice(10)) await lab.end(other);
  await look("offer", "It’s your turn", "轮到你了");
  await click(page, "Start now");
  await look("holding", "You have scope", "你正在使用 scope");
  await lab.set({ idle_after: "100ms", evict: "always" });
  await look("prompt", "Are you still there?", "你还在吗？");
  await lab.set({ attended: false, max_hold: "3m" });
  await look("notice", "Your time is nearly up", "使用时间快到了");
  await click(page, "Give it back");
  await kit.screenshot(page, "wait-dialog-phone-light-en");
  await page.getByRole("dialog").getByRole("button", { name: "Give it back" }).click();
  await look("ended", "You’re all done", "本次使用已结束");
}

/** `examples/lab`, whose first link is the input. @param {Kit} kit */
export async function labExample(kit) {
  const page = await kit.open(kit.input);
  const opening = page.context().waitForEvent("page");
  await page.getByRole("link", { name: /Open scope-\d/ }).click();
  const instrument = await opening;
  await instrument.getByRole("slider").fill("440");
  await click(instrument, "Set");
  await instrument.getByText("440 Hz").waitFor();
  await kit.screenshot(instrument, "lab-instrument");

  await click(page, "Give it back");
  await page.getByRole("dialog").getByRole("button", { name: "Give it back" }).click();
  await says(page, "You’re all done");
  await click(instrument, "Set");
  await instrument.getByText("This instrument is not yours now").waitFor();
}
