import assert from "node:assert/strict";

/** @typedef {import("../../../../testkit/browser/harness.js").Kit} Kit */

/** @param {Kit} kit */
export async function streams({ input, open, ask }) {
  const page = await open(input.page);
  await page.exposeFunction("restart", () => ask("restart"));
  const seen = await page.evaluate(async ({ url, reader, sender }) => {
    const messages = `${url}/v1/mailboxes/me/messages`;
    /** @type {(path: string, token: string, body: object) => Promise<any>} */
    const post = (path, token, body) =>
      fetch(path, {
        method: "POST",
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
        body: JSON.stringify(body),
      }).then((response) => response.json());
    const command = async (/** @type {string} */ payload) => (await post(`${messages}?wait=25s`, sender, { payload })).reply;
    /** @type {(target: EventTarget, type: string) => Promise<any>} */
    const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

    const stream = new EventSource(`${messages}?ack=&token=${reader}`);
    stream.onmessage = ({ data }) => {
      const { id, payload } = JSON.parse(data);
      post(`${url}/v1/messages/${id}/ack`, reader, { reply: `stream: ${payload}` });
    };
    const replies = [await command("one")];
    await /** @type {any} */ (window).restart();
    replies.push(await command("two"));

    const displaced = next(stream, "problem");
    const socket = new WebSocket(`${messages.replace("http", "ws")}?ack=&token=${reader}`);
    socket.onmessage = ({ data }) => {
      const { id, payload } = JSON.parse(data);
      socket.send(JSON.stringify({ id, reply: `socket: ${payload}` }));
    };
    const told = JSON.parse((await displaced).data).code;
    // The browser tries once more by itself, and must then give up without taking the mailbox back.
    while (stream.readyState !== EventSource.CLOSED) await next(stream, "error");
    replies.push(await command("three"));

    const refused = new WebSocket(`${messages.replace("http", "ws")}?ack=&token=${sender}`);
    const [problem, closed] = await Promise.all([next(refused, "message"), next(refused, "close")]);
    return { replies, told, refusal: [JSON.parse(problem.data).code, closed.code] };
  }, input);
  const replies = ["stream: one", "stream: two", "socket: three"];
  assert.deepEqual(seen, { replies, told: "superseded", refusal: ["no_mailbox", 4403] });
}

/** @param {Kit} kit */
export async function smartHome({ input, open, ask, profile, screenshot }) {
  const phone = { viewport: { width: 390, height: 780 }, deviceScaleFactor: 1.5 };
  const lights = ["Living room", "Kitchen", "Bedroom", "Porch"];
  const families = ["garcia", "okafor", "tanaka", "novak"];
  const pages = [];
  for (const [place, link] of input.entries()) {
    const page = await open(link, await profile(phone));
    pages.push(page);
    await page.getByRole("heading", { name: families[place] }).waitFor();
    await page.getByText("Gateway online").waitFor();
    await page.getByText("Unknown").first().waitFor({ state: "hidden" });
    await page.getByRole("switch", { name: lights[place] }).click();
    await page.getByText(`Lit now: ${lights[place]}`, { exact: true }).waitFor();
  }
  for (const page of pages) assert.equal(await page.getByRole("switch", { checked: true }).count(), 1);

  // A browser has six connections to an origin, for all its tabs together.
  const crowded = await profile({ ...phone, colorScheme: "dark" });
  for (let tab = 0; tab < 6; tab++) await (await open(input[1], crowded)).getByText("Gateway online").waitFor();
  const second = await open(input[0], crowded);
  await second.getByRole("switch", { name: "Living room", checked: true }).waitFor();
  await pages[0].getByRole("switch", { name: "Porch" }).click();
  await second.getByRole("switch", { name: "Porch", checked: true }).waitFor();
  await screenshot(pages[0], "smart-home");

  await ask("garcia");
  await second.getByText("Gateway offline").waitFor();
  await second.getByRole("switch", { name: "Kitchen" }).click();
  await second.getByText("Never left").waitFor();
  await screenshot(second, "smart-home-offline");
  await ask("garcia");
  await second.getByText("Gateway online").waitFor();
  await second.getByRole("switch", { name: "Porch" }).click();
  await second.getByText("Lit now: Living room", { exact: true }).waitFor();
}
