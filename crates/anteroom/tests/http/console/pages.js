// The console's main paths in Chromium. Each ends by checking that the browser logged no error.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { api, operator } from "./operator.js";

/** @typedef {import("./operator.js").Kit} Kit */

/** @param {Kit} kit */
export async function emptyPages(kit) {
  const { main, page, errors, sees, visit } = await operator(kit);
  assert.ok(!page.url().includes("token"), "the token stays in the address bar");
  await sees("Nothing waits here yet");
  await api(kit)("PUT", "settings/documents", { paused: true });
  const cwd = mkdtempSync(join(tmpdir(), "console-"));
  writeFileSync(join(cwd, "letter.docx"), "a letter");
  const env = { PATH: dirname(kit.input.binary), ANTEROOM_URL: kit.input.url, ANTEROOM_TOKEN: kit.input.admin };
  const made = {
    Queues: "emails",
    Mailboxes: "home-7",
    Pools: "lab",
    Schedules: "nightly",
    Documents: "letter.docx",
    Tokens: "web",
  };
  try {
    for (const [title, name] of Object.entries(made)) {
      await visit(`#/${title.toLowerCase()}`, title);
      execFileSync("/bin/sh", ["-c", await main.locator(".copyable code").innerText()], { cwd, env });
      // The first shows that a page is live. The others need not wait for that.
      if (title !== "Queues") await page.reload();
      await main.locator("tbody").getByText(name, { exact: true }).waitFor();
    }
  } finally {
    rmSync(cwd, { recursive: true });
  }
  assert.deepEqual(errors, []);
}

/** @param {Kit} kit */
export async function queues(kit) {
  const call = api(kit);
  const dead = await call(
    "POST",
    "queues/mail/jobs",
    '{"key": "order-17", "payload": {"id": 12345678901234567890123}}',
  );
  const [{ lease }] = (await call("POST", "queues/mail/claim")).jobs;
  await call("POST", `leases/${lease}/fail`, { error: "550 no such user", retry: false });
  await call(
    "POST",
    "queues/reports/jobs",
    Array.from({ length: 30 }, () => ({ group: "acme" })),
  );
  await call("PUT", "queues/reports", { notify: { queue: "ends in a space " } });
  const { page, main, dialog, errors, sees, shows, follow, press, confirm, visit } = await operator(kit);
  await sees("It has 1 dead job.");
  await sees("No worker is connected to the queue.");
  await follow("reports");
  await sees("anteroom work reports");
  await follow("Next page");
  await sees("First page");
  assert.equal(await main.locator("tbody tr").count(), 5);
  await press("Pause");
  await sees("The queue is paused.");

  await press("Edit settings");
  await dialog.getByLabel("Rate max").fill("5");
  await press("Save", dialog);
  await dialog.getByText("A rate needs both").waitFor();
  await dialog.getByLabel("Rate per").fill("soon");
  await press("Save", dialog);
  await dialog
    .getByRole("alert")
    .getByText(/rate\.per: "soon" is not a duration/)
    .waitFor();
  assert.match(errors.splice(0).join(), /422/);
  await dialog.getByLabel("Rate per").fill("1m");
  await confirm("Save");
  const { rate, paused, notify } = await call("GET", "queues/reports");
  assert.equal(notify.queue, "ends in a space ", "a field that nobody touched was changed");
  assert.deepEqual({ rate, paused }, { rate: { max: 5, per: "1m" }, paused: true });

  // From here on by keyboard alone.
  await page.keyboard.press("/");
  await page.keyboard.type("order-1");
  await main.getByRole("link", { name: "order-17" }).waitFor();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await shows(`Job ${dead.id}`);
  await sees("550 no such user");
  await sees("12345678901234567890123");
  await main.getByRole("button", { name: "Retry" }).press("Enter");
  await sees("Why it waits");
  await main.getByRole("button", { name: "Cancel" }).press("Enter");
  await page.keyboard.press("Enter");
  await dialog.waitFor({ state: "hidden" });
  assert.equal((await call("GET", `jobs/${dead.id}`)).state, "ready", "a second Enter cancelled the job");
  for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await sees(/^Cancelled$/);

  await call("POST", "queues/mail/jobs", {});
  await call("POST", `leases/${(await call("POST", "queues/mail/claim")).jobs[0].lease}/fail`, { retry: false });
  await visit("#/queues/mail?state=dead", "mail");
  await press("Retry all");
  await confirm("Retry them");
  await sees("No job matches");
  assert.equal((await call("GET", "queues/mail")).counts.ready, 1);

  await call("PUT", "queues/reports", { notify: null });
  await visit("#/queues/reports?state=ready", "reports");
  await press("Cancel all");
  await confirm("Cancel them");
  await sees("No job matches");
  await press("Delete");
  await press("Delete the queue", dialog);
  await dialog.getByText("That is not its name").waitFor();
  await dialog.getByLabel("Type its name").fill("reports");
  await confirm("Delete the queue");
  await shows("Queues");
  assert.equal((await call("GET", "queues")).items.length, 1);
  assert.deepEqual(errors, []);
}

/** @param {Kit} kit */
export async function otherNouns(kit) {
  const call = api(kit);
  await call("PUT", "pools/lab", { resources: [{ name: "scope" }] });
  const [ada] = await call("POST", "pools/lab/tickets", [{ user: "ada" }, { user: "bob" }]);
  const message = await call("POST", "mailboxes/door/messages", { payload: "unlock" });
  const steps = [
    { name: "start", delay: "1h" },
    { name: "finish", delay: "1h", payload: "goodbye" },
  ];
  await call("PUT", "schedules/game", { target: { queue: "games" }, steps, revision: 4 });
  await call("PUT", "settings/documents", { paused: true });
  await call("POST", "documents?name=notes.txt", "some notes");
  const { page, main, dialog, errors, sees, shows, follow, press, confirm, visit } = await operator(kit);

  await visit("#/pools/lab", "lab");
  await sees("The one resource that fits it is taken. It is next in line.");
  await press("Revoke");
  await dialog.getByText("Revoke the ticket of ada?").waitFor();
  await confirm("Revoke the ticket");
  await sees("Nobody is waiting");
  assert.equal((await call("GET", `tickets/${ada.id}`)).reason, "revoked");
  assert.equal(await main.locator(".timeline a").count(), 2);
  const [saved] = await Promise.all([page.waitForEvent("download"), press("Save as CSV")]);
  assert.match(readFileSync(await saved.path(), "utf8"), /id,pool,state/);
  await press("Disable");
  await sees("then disabled");

  await visit("#/mailboxes/door", "door");
  await sees("No reader is connected");
  await follow(message.id);
  await sees('"unlock"');
  await press("Cancel");
  await confirm("Cancel the message");
  await sees(/^Cancelled$/);

  await visit("#/mailboxes", "Mailboxes");
  await press("Open a prefix");
  await dialog.getByLabel("Prefix").fill("do");
  await confirm("Open");
  await shows("do*");
  await press("Edit settings");
  await dialog.getByLabel("Notify").fill("queue:receipts");
  await confirm("Save");
  assert.deepEqual((await call("GET", "mailboxes/door")).notify, { queue: "receipts" });

  await visit("#/schedules/game", "game");
  await sees('"goodbye"');
  await press("Fire now", main.getByRole("row", { name: "finish" }));
  await dialog.getByText("cancels the unfinished steps before it: start").waitFor();
  await confirm("Fire it");
  await sees("No worker is connected");
  await press("Cancel");
  await confirm("Cancel the schedule");
  assert.equal((await call("GET", "schedules/game")).state, "cancelled");

  await visit("#/search?text=NOTES", "Search");
  await follow("notes.txt");
  await sees("Conversions are paused.");
  await press("Delete");
  await confirm("Delete the document");
  await shows("Documents");
  await sees("No documents yet");
  assert.deepEqual(errors, []);
}

/** @param {Kit} kit */
export async function access(kit) {
  const call = api(kit);
  for (const queue of ["mail", "secret", "shared"]) await call("POST", `queues/${queue}/jobs`, {});
  const admin = await operator(kit);
  await admin.visit("#/tokens", "Tokens");
  await admin.press("Issue a token");
  await admin.dialog.getByLabel("User").fill("ada");
  await admin.dialog.getByLabel("Grants").fill("queues/mail:manage\nqueues/shared:put\nmailboxes/door:read");
  await admin.confirm("Issue");
  const token = await admin.dialog.locator(".copyable code").innerText();
  await admin.confirm("Done");

  const ada = await operator(kit, "");
  await ada.page.getByLabel("Token").fill("a-guess");
  await ada.press("Sign in");
  await ada.sees("does not know this token");
  assert.match(ada.errors.splice(0).join(), /401/);
  await ada.page.getByLabel("Token").fill(token);
  await ada.press("Sign in");
  await ada.sees("No worker is connected");
  const menu = await ada.page.getByRole("navigation", { name: "Sections" }).getByRole("link").allInnerTexts();
  assert.deepEqual(menu, ["Overview", "Queues", "Mailboxes"]);
  await ada.visit("#/queues", "Queues");
  assert.deepEqual(await ada.main.locator("tbody a").allInnerTexts(), ["mail", "shared"]);
  await ada.follow("shared");
  await ada.sees("No jobs");
  await ada.visit("#/mailboxes/door", "door");
  assert.equal(await ada.main.getByRole("button").count(), 0);
  assert.deepEqual(ada.errors, []);

  await admin.press("Edit");
  await admin.dialog.getByLabel("Grants").fill("mailboxes/door:read\nmetrics");
  await admin.confirm("Save");
  assert.deepEqual((await call("GET", "tokens")).items[0].grants, ["mailboxes/door:read", "metrics"]);
  await admin.press("Revoke");
  await admin.confirm("Revoke the token");
  await ada.sees("expired or been revoked");

  await admin.visit("#/nodes", "Nodes");
  await admin.sees("Serving");
  await admin.visit("#/namespaces", "Namespaces");
  await admin.press("Make a namespace");
  await admin.dialog.getByLabel("Name").fill("测试");
  await admin.confirm("Make it");
  await admin.press("Open");
  await admin.sees("ANTEROOM_NAMESPACE='测试' anteroom job put");
  await admin.page.getByRole("button", { name: "Sign out" }).click();
  await admin.shows("Sign in to Anteroom");
  assert.deepEqual(admin.errors, []);
}

/** @param {Kit} kit */
export async function markup(kit) {
  const call = api(kit);
  const evil = `<img src=x onerror=alert(1)><blink>"'&?#%/${"w".repeat(80)}`;
  const name = encodeURIComponent(evil);
  const job = await call("POST", `queues/${name}/jobs`, { payload: { [evil]: evil }, key: evil, group: evil });
  const [{ lease }] = (await call("POST", `queues/${name}/claim`)).jobs;
  await call("POST", `leases/${lease}/fail`, { error: evil, retry_in: "1h" });
  const message = await call("POST", `mailboxes/${name}/messages`, { payload: evil, key: evil });
  await call("PUT", `pools/${name}`, { resources: [{ name: evil, labels: { [evil]: evil } }] });
  const ticket = await call("POST", `pools/${name}/tickets`, { user: evil });
  await call("PUT", `schedules/${name}`, {
    target: { queue: evil },
    payload: evil,
    steps: [{ name: evil, delay: "1h" }],
  });
  await call("PUT", "settings/documents", { paused: true });
  const upload = await call("POST", `documents?name=${name}&group=${name}&owner=${name}`, "text");
  await call("POST", "tokens", { user: evil, grants: [`queues/${evil}:put`] });
  await call("PUT", `namespaces/${name}`);

  const { page, main, errors, visit } = await operator(kit, kit.input.admin, 375);
  const pages = [
    ["", "Overview"],
    [`search?text=${name}`, "Search"],
    ...["Queues", "Mailboxes", "Pools", "Schedules"].flatMap((title) => [
      [title.toLowerCase(), title],
      [`${title.toLowerCase()}/${name}`, evil],
    ]),
    [`jobs/${job.id}`, `Job ${job.id}`],
    [`messages/${message.id}`, `Message ${message.id}`],
    [`tickets/${ticket.id}`, `Ticket ${ticket.id}`],
    ["documents", "Documents"],
    [`documents/${upload.id}`, evil],
    ["tokens", "Tokens"],
    ["namespaces", "Namespaces"],
  ];
  for (const [address, title] of pages) {
    await visit(`#/${address}`, title);
    assert.ok((await main.textContent())?.includes(evil), `${address} does not show the text`);
    assert.equal(await main.locator("img, blink").count(), 0, address);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${address} is too wide`);
  }
  assert.deepEqual(errors, []);
}

/** @param {Kit} kit */
export async function outage(kit) {
  const { page, sees } = await operator(kit);
  await kit.ask("kill");
  const warning = page.getByText("The server cannot be reached");
  await warning.waitFor();
  await kit.ask("restart");
  await api(kit)("POST", "queues/mail/jobs", {});
  await sees("No worker is connected");
  assert.ok(await warning.isHidden());
}
