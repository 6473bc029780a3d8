// One document, as the viewer's token reaches it through the API.

/**
 * @typedef {object} Document
 * @property {"queued" | "converting" | "ready" | "failed"} state
 * @property {string} version
 * @property {string} name
 * @property {number} size
 * @property {number} attempt
 * @property {number | null} ahead
 * @property {string | null} estimated_start
 * @property {{code: string}} [waiting_for]
 * @property {number | null} pages
 * @property {number} pages_ready
 * @property {{code: string, detail: string} | null} error
 * @property {boolean} may_download
 * @property {boolean} may_retry
 */

/** After this, a line has died silently. */
const POLL_MS = 15_000;
const RETRY_MS = 2000;
/** A page that crashes its reader is refused as a passing trouble each time. */
const MOST_REFUSALS = 5;

export class Refusal extends Error {
  /** @param {number} status @param {{code?: string, detail?: string}} problem */
  constructor(status, { code = "", detail = `HTTP ${status}` }) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

/** Whether asking again is of no use. @param {unknown} error @returns {error is Refusal} */
export function isFinal(error) {
  return error instanceof Refusal && error.status < 500 && ![408, 429].includes(error.status);
}

export const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS * (0.5 + Math.random())));

export class Source {
  /** Told when the server no longer takes the token. */
  onExpired = () => {};

  /** @param {string} id @param {string} token @param {string | null} namespace For the admin token. */
  constructor(id, token, namespace) {
    this.url = new URL(`../v1/documents/${id}`, location.href).href;
    /** @type {Record<string, string>} */
    this.headers = { Authorization: `Bearer ${asBytes(token)}` };
    if (namespace) this.headers["Anteroom-Namespace"] = asBytes(namespace);
  }

  /** @param {string} path @param {RequestInit} [options] */
  async fetch(path, options) {
    const response = await fetch(this.url + path, { ...options, headers: this.headers });
    if (response.status === 401) this.onExpired();
    if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
    return response;
  }

  /** Asks until the server answers or refuses for good. @param {string} path @param {AbortSignal} [signal] */
  async insist(path, signal) {
    for (let refusals = 0; ; ) {
      try {
        return await (await this.fetch(path, { signal })).blob();
      } catch (error) {
        if (error instanceof Refusal && error.code) refusals++;
        if (isFinal(error) || signal?.aborted || refusals >= MOST_REFUSALS) throw error;
        await pause();
      }
    }
  }

  /** @param {string} path @returns {Promise<any>} */
  async json(path) {
    return JSON.parse(await (await this.insist(path)).text());
  }

  /**
   * The document. It waits for news only during a conversion, and briefly: a browser has six connections to a server,
   * and one page may frame any number of viewers.
   * @param {Document} [known] @returns {Promise<Document>}
   */
  async read(known) {
    const query = known?.state === "converting" ? `?wait=2s&after=${known.version}` : "";
    return (await this.fetch(query, { signal: AbortSignal.timeout(POLL_MS) })).json();
  }

  /** @param {string} password */
  unlock(password) {
    return this.fetch("/retry", { method: "POST", body: JSON.stringify({ password }) });
  }
}

/** A header's value is bytes, written one to a character. @param {string} text */
function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text.trim()));
}
