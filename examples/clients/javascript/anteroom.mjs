// One call to the server in ANTEROOM_URL, with the token in ANTEROOM_TOKEN.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const { ANTEROOM_URL: url = "http://127.0.0.1:7117", ANTEROOM_TOKEN: token } = process.env;
if (!token) throw new Error("set ANTEROOM_TOKEN");
const TEMPORARY = [429, 502, 503, 504];
/** Longer than any `wait` that is asked for. */
const TIMEOUT_MS = 35_000;

/** The server said no, and would say so again. */
export class Refused extends Error {
  /** @param {number} status @param {string} problem */
  constructor(status, problem) {
    super(problem);
    this.status = status;
  }
}

/**
 * Tries until there is an answer. Every try has the same key, so that nothing is created twice.
 * @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Idempotency-Key": randomUUID() };
  const request = new Request(url.replace(/\/+$/, "") + path, { method, headers, body: JSON.stringify(body) });
  for (;;) {
    try {
      const answer = await fetch(request.clone(), { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (answer.ok) return await answer.json();
      throw new Refused(answer.status, await answer.text());
    } catch (error) {
      if (error instanceof Refused && !TEMPORARY.includes(error.status)) throw error;
      console.error(`trying again after ${error}`);
    }
    // At random, so that a fleet does not return all at once.
    await sleep(500 + Math.random() * 1500);
  }
}
