// Usage: node harness.js MODULE FUNCTION. The Rust test talks to it in lines of JSON, the first of which is the input.

import { Console } from "node:console";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").BrowserContext} Profile */

/**
 * What a test function is given.
 * @typedef {object} Kit
 * @property {any} input What the Rust test passed.
 * @property {(request: unknown) => Promise<any>} ask Has the Rust test do something, and gives its answer.
 * @property {(options?: import("playwright-core").BrowserContextOptions) => Promise<Profile>} profile
 *   A new browser profile, whose tabs share storage and connections.
 * @property {(url: string, profile?: Profile) => Promise<Page>} open A new tab, by default in a profile of its own.
 * @property {(page: Page, name: string) => Promise<void>} screenshot Saves target/screenshots/NAME.png.
 */

/** Generous, since they only bound failures. */
const STEP_MS = 30_000;
const SCRIPT_MS = 300_000;

const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM ?? names.flatMap((name) => folders.map((f) => path.join(f, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or name it in CHROMIUM");
  return found;
}

// Standard output carries requests, so whatever a test prints goes to standard error.
globalThis.console = new Console(process.stderr);

// Only `require` follows NODE_PATH, which leads to the package that scripts/test installed.
/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(import.meta.url)("playwright-core");
const [file, name] = process.argv.slice(2);
const test = (await import(pathToFileURL(file).href))[name];
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const nextAnswer = async () => JSON.parse((await lines.next()).value);
const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });

/** Uncaught errors and breaches of the content security policy, any of which fails the test. @type {string[]} */
const faults = [];

/** @type {Kit} */
const kit = {
  input: await nextAnswer(),
  ask(request) {
    process.stdout.write(`${JSON.stringify(request)}\n`);
    return nextAnswer();
  },
  async profile(options) {
    const profile = await browser.newContext(options);
    profile.setDefaultTimeout(STEP_MS);
    profile.on("weberror", (fault) => faults.push(String(fault.error().stack)));
    profile.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    return profile;
  },
  async open(url, profile) {
    const page = await (profile ?? (await kit.profile())).newPage();
    await page.goto(url);
    return page;
  },
  async screenshot(page, name) {
    await page.screenshot({ path: path.join(process.env.ANTEROOM_SCREENSHOTS ?? ".", `${name}.png`) });
  },
};

try {
  const overdue = new Promise((_, reject) => setTimeout(reject, SCRIPT_MS, new Error("the script took too long")));
  await Promise.race([test(kit), overdue]);
  if (faults.length > 0) throw new Error(`the page had faults:\n${faults.join("\n")}`);
} catch (error) {
  console.error(error);
  process.exitCode = 1;
  const pages = browser.contexts().flatMap((profile) => profile.pages());
  await Promise.allSettled(pages.slice(0, 4).map((page, place) => kit.screenshot(page, `failed-${name}-${place}`)));
}
await browser.close();
process.exit();
