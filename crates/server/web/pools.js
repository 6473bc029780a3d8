// One person's visit to a pool, for any web page. It joins the line, keeps the ticket alive, reconnects by itself, and
// shares one connection among all of that person's tabs.

/**
 * The fields of a ticket that a page is likely to need. /openapi.json describes them all.
 * @typedef {object} Ticket
 * @property {string} id
 * @property {"waiting" | "offered" | "holding" | "ended"} state
 * @property {string} version
 * @property {string | null} user
 * @property {number | null} ahead
 * @property {boolean} nothing_fits
 * @property {string | null} estimated_start
 * @property {{name: string, data?: unknown, link?: string}[]} resources
 * @property {string | null} pass
 * @property {string | null} confirm_by
 * @property {string | null} ends_at
 * @property {string | null} as_of
 * @property {string} joined_at
 * @property {string | null} started_at
 * @property {string | null} ended_at
 * @property {string | null} reason
 */

/** @typedef {{status: number, code: string, detail: string}} Problem */

/** Below the minute after which many proxies cut a silent request. */
const WAIT_MS = 25_000;
/** How much longer than its wait a request may take before its connection counts as dead. */
const SLACK_MS = 10_000;
const LONGEST_PAUSE_MS = 5_000;

/** Dispatches `change` whenever `ticket`, `problem` or `isOnline` may have changed. */
export class Visit extends EventTarget {
  /** @type {Ticket | null} */
  ticket = null;
  /** Why the server refused. With status 429 the call is still being tried. @type {Problem | null} */
  problem = null;
  isOnline = true;

  #options;
  /** Names this visit among the browser's tabs. */
  #name;
  #tabs;
  /** How far the server's clock is ahead of ours. */
  #skew = 0;
  /** Set in the one tab that talks to the server. @type {{rank: number, stop: AbortController} | null} */
  #lead = null;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #takeover;
  #closed = new AbortController();

  /**
   * @param {object} options
   * @param {string} options.pool
   * @param {string} options.token With the grant `pools/POOL:join`.
   * @param {string | URL} [options.server] By default the one that this module came from.
   * @param {object} [options.request] What to join with, such as `{labels: {kind: "scope"}}`.
   */
  constructor({ pool, token, server = new URL("..", import.meta.url), request = {} }) {
    super();
    this.#options = { pool, token, request, server: String(server).replace(/\/$/, "") };
    // Without the token's secret, which must not stay behind on a shared computer.
    this.#name = `anteroom ${JSON.stringify([pool, token.split(".").slice(0, -1), request])}`;
    this.#tabs = new BroadcastChannel(this.#name);
    this.#tabs.onmessage = ({ data }) => this.#hear(data);

    const { signal } = this.#closed;
    const wake = () => document.hidden || this.#takeLead();
    addEventListener("online", () => this.#takeLead(), { signal });
    addEventListener("pageshow", wake, { signal });
    addEventListener("pagehide", () => this.#handOver(), { signal });
    document.addEventListener("visibilitychange", wake, { signal });
    document.addEventListener("freeze", () => this.#handOver(), { signal });
    document.addEventListener("resume", () => this.#takeLead(), { signal });
  }

  /** Takes up the ticket of this tab before a reload, or of another open tab. Otherwise joins. */
  async start() {
    const open = recall("localStorage", this.#name);
    const id = open && Date.now() - open.at < WAIT_MS + SLACK_MS ? open.id : recall("sessionStorage", this.#name);
    if (id) await this.#act("POST", `tickets/${id}/heartbeat`);
    if (!id || this.problem?.status === 404) await this.join();
  }

  /** Joins the line. The pool decides whether an unfinished visit is resumed or replaced. */
  join() {
    const { pool, request } = this.#options;
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const init = { body: JSON.stringify(request), headers: { "Idempotency-Key": key } };
    return this.#act("POST", `pools/${encodeURIComponent(pool)}/tickets`, init);
  }

  /** Says that the person is here: takes an offer, or answers "still there?". */
  confirm() {
    return this.#act("POST", `tickets/${this.ticket?.id}/confirm`);
  }

  /** Leaves the line, or gives back what is held. */
  leave() {
    return this.#act("DELETE", `tickets/${this.ticket?.id}`);
  }

  /** Stops following the ticket, without ending it. */
  close() {
    this.#handOver();
    this.#closed.abort();
    this.#tabs.close();
  }

  /** Milliseconds until one of the ticket's times, even if this device's clock is wrong. @param {string} time */
  timeUntil(time) {
    return Math.max(0, Date.parse(time) - this.#skew - Date.now());
  }

  get #isLive() {
    return Boolean(this.ticket && this.ticket.state !== "ended" && !this.problem && !this.#closed.signal.aborted);
  }

  /** @param {string} method @param {string} path @param {RequestInit} [init] */
  async #act(method, path, init) {
    await this.#call(this.#closed.signal, () => [path, { method, ...init }]);
    this.#takeLead();
  }

  /**
   * Makes a call until it is answered or refused, and takes in the outcome.
   * @param {AbortSignal} signal
   * @param {(isRetry: boolean) => [string, RequestInit, number?]} request Its path, the rest, and how long it may wait.
   */
  async #call(signal, request) {
    for (let failures = 0; ; failures += 1) {
      const { status, body } = await this.#send(signal, ...request(failures > 0));
      if (signal.aborted) return;
      const isAnswered = status >= 200 && status < 300;
      // What has no code comes from a proxy, or from the login page of a wireless network.
      const problem = status >= 400 && status < 500 && status !== 408 && body.code ? body : null;
      if (isAnswered && body.as_of) this.#skew = Date.parse(body.as_of) - Date.now();
      const news = { ticket: isAnswered ? body : this.ticket, problem, isOnline: isAnswered || Boolean(problem) };
      this.#accept(news);
      this.#tabs.postMessage({ news, skew: this.#skew });
      if (isAnswered || (problem && status !== 429)) return;
      // Jitter keeps a whole class from returning in the same instant after a restart.
      const pause = Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      await new Promise((resume) => setTimeout(resume, pause));
    }
  }

  /** One try. Status 0 means that no answer came. @param {AbortSignal} stop @param {string} path @param {RequestInit} init */
  async #send(stop, path, init, waitMs = 0) {
    const { server, token } = this.#options;
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, waitMs + SLACK_MS);
    stop.addEventListener("abort", abort);
    try {
      stop.throwIfAborted();
      const headers = { ...init.headers, Authorization: `Bearer ${encodeURI(token)}` };
      const response = await fetch(`${server}/v1/${path}`, { ...init, headers, signal: attempt.signal });
      return { status: response.status, body: await response.json() };
    } catch {
      return { status: 0, body: {} };
    } finally {
      clearTimeout(timer);
      stop.removeEventListener("abort", abort);
    }
  }

  /** @param {{ticket: Ticket | null, problem: Problem | null, isOnline: boolean}} news */
  #accept({ ticket, problem, isOnline }) {
    const known = this.ticket;
    // Answers may cross. Later tickets have higher ids, and an ended one never comes back.
    if (ticket && (!known || ticket.id > known.id || (ticket.id === known.id && known.state !== "ended"))) {
      this.ticket = ticket;
      remember("sessionStorage", this.#name, ticket.id);
    }
    Object.assign(this, { problem, isOnline });
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Browsers open six connections to a server, so only one tab waits on it. That tab needs no timer while all is well,
   * since browsers slow the timers of hidden tabs to one a minute.
   */
  async #takeLead() {
    this.#stepDown();
    if (!this.ticket) return;
    if (!this.#isLive) return this.#noteOpen();
    const lead = (this.#lead = { rank: Date.now() + Math.random(), stop: new AbortController() });
    this.#tabs.postMessage({ rank: lead.rank });
    for (let isFirst = true; this.#lead === lead && this.#isLive; isFirst = false) {
      this.#noteOpen();
      await this.#call(lead.stop.signal, (isRetry) => {
        const wait = isFirst || isRetry ? 0 : WAIT_MS;
        return [`tickets/${this.ticket?.id}/heartbeat?wait=${wait}ms&after=${this.ticket?.version}`, { method: "POST" }, wait];
      });
    }
    if (this.#lead === lead) this.#noteOpen();
  }

  /** Lets a new tab tell a visit that is open elsewhere from one to which its person is coming back. */
  #noteOpen() {
    remember("localStorage", this.#name, this.#isLive ? { id: this.ticket?.id, at: Date.now() } : null);
  }

  #stepDown() {
    clearTimeout(this.#takeover);
    this.#lead?.stop.abort();
    this.#lead = null;
  }

  #handOver() {
    if (this.#lead) {
      remember("localStorage", this.#name, null);
      this.#tabs.postMessage({ isLeaving: true });
    }
    this.#stepDown();
  }

  /** @param {{rank?: number, isLeaving?: boolean, news?: Visit, skew?: number}} message From another tab. */
  #hear({ rank, isLeaving, news, skew }) {
    if (news) {
      this.#skew = skew ?? 0;
      this.#accept(news);
    }
    if (isLeaving) return void this.#takeLead();
    if (this.#lead && (rank ?? 0) < this.#lead.rank) return;
    this.#stepDown();
    // A tab that crashes says no goodbye.
    this.#takeover = setTimeout(() => this.#takeLead(), WAIT_MS + SLACK_MS);
  }
}

// Where the browser blocks storage, a reload joins again, and the pool's `on_conflict` decides.

/** @param {"localStorage" | "sessionStorage"} storage @param {string} name */
function recall(storage, name) {
  try {
    return JSON.parse(window[storage].getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** @param {"localStorage" | "sessionStorage"} storage @param {string} name @param {unknown} value */
function remember(storage, name, value) {
  try {
    if (value === null) window[storage].removeItem(name);
    else window[storage].setItem(name, JSON.stringify(value));
  } catch {
    // As above.
  }
}
