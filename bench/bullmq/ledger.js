// Makes payloads, and checks that each arrives unchanged and once.

import { randomBytes } from "node:crypto";

const DIGITS = 10;
const FILLERS = 65_521;
const NOISE = randomBytes(FILLERS).toString("base64url");

/** The wall clock in milliseconds, finer than `Date.now`. */
export function now() {
  return performance.timeOrigin + performance.now();
}

export class Ledger {
  /**
   * Seconds from each payload's due time to its arrival.
   * @type {number[]}
   */
  delays = [];
  /**
   * By payload number; NaN once it has arrived.
   * @type {number[]}
   */
  #due = [];
  #completed = 0;
  /** @type {{limit: number, wake: () => void}[]} */
  #waiting = [];
  #fillerBytes;

  /** @param {number} payloadBytes the size as JSON, quotes included */
  constructor(payloadBytes) {
    this.#fillerBytes = payloadBytes - DIGITS - 2;
  }

  /** @param {number} due */
  issue(due) {
    return this.#payload(this.#due.push(due) - 1);
  }

  /** @param {string} payload */
  receive(payload) {
    const number = Number(payload.slice(0, DIGITS));
    const due = this.#due[number];
    if (due === undefined || payload !== this.#payload(number)) throw new Error(`never sent: ${payload}`);
    if (Number.isNaN(due)) throw new Error(`payload ${number} arrived twice`);
    this.#due[number] = NaN;
    this.delays.push((now() - due) / 1e3);
  }

  /** Counts a job whose completion Redis has confirmed, and lets one waiting caller go on. */
  complete() {
    this.#completed += 1;
    if (this.#waiting.length > 0 && this.#unfinished() < this.#waiting[0].limit) this.#waiting.shift()?.wake();
  }

  /**
   * @param {number} limit
   * @returns {Promise<void>}
   */
  async fewerUnfinishedThan(limit) {
    if (this.#unfinished() >= limit) await new Promise((wake) => this.#waiting.push({ limit, wake: () => wake(null) }));
  }

  #unfinished() {
    return this.#due.length - this.#completed;
  }

  /** @param {number} number */
  #payload(number) {
    const start = (number * this.#fillerBytes) % FILLERS;
    return String(number).padStart(DIGITS, "0") + NOISE.slice(start, start + this.#fillerBytes);
  }
}
