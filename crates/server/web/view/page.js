// One page: an image that is there only while the page is near the screen, and its text laid over it.

/** @typedef {{width: number, height: number}} Size In points. */
/** @typedef {{text: string, x: number, y: number, width: number, height: number, angle: number}} Run */

/** Few, so that the server's cache serves every reader. */
const WIDTHS = [400, 800, 1200, 1600, 2400, 3200, 4800, 6400, 9600, 12_800, 16_384];
/** Text is set at one size and scaled, since browsers may refuse to set it small. */
const FONT_PX = 100;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = `${FONT_PX}px Arial, sans-serif`;

export class Page {
  element = document.createElement("section");
  hasFailed = false;
  /** @type {HTMLImageElement | undefined} */
  #image;
  /** The width of the image that is shown or on its way. */
  #pixels = 0;
  #loading = new AbortController();
  /** @type {Promise<{text: string, span: HTMLElement}[]> | undefined} */
  #runs;

  /** @param {import("./source.js").Source} source @param {number} number @param {Size} size */
  constructor(source, number, size) {
    this.source = source;
    this.number = number;
    this.size = size;
    this.element.className = "page";
    this.element.style.setProperty("--width", String(size.width));
    this.element.style.setProperty("--height", String(size.height));
  }

  /** Shows an image that is sharp at `scale` pixels to the point. @param {number} scale */
  async draw(scale) {
    const needed = this.size.width * scale * devicePixelRatio;
    const pixels = WIDTHS.find((width) => width >= needed) ?? WIDTHS[WIDTHS.length - 1];
    if (pixels <= this.#pixels) return;
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    this.#pixels = pixels;
    const image = Object.assign(new Image(), { alt: "" });
    try {
      image.src = URL.createObjectURL(await this.source.insist(`/pages/${this.number}?width=${pixels}`, signal));
      await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject }));
      signal.throwIfAborted();
      this.#replaceImage(image);
      this.hasFailed = false;
      this.#text();
    } catch {
      URL.revokeObjectURL(image.src);
      this.hasFailed ||= !signal.aborted;
    }
  }

  /** Gives up the image, so that a long document takes no more memory than a short one. */
  release() {
    this.#loading.abort();
    this.#pixels = 0;
    this.#replaceImage(undefined);
  }

  /** @param {HTMLImageElement | undefined} image */
  #replaceImage(image) {
    if (this.#image) URL.revokeObjectURL(this.#image.src);
    this.#image?.remove();
    this.#image = image;
    if (image) this.element.prepend(image);
  }

  #text() {
    return (this.#runs ??= this.source.json(`/pages/${this.number}/text`).then(
      (/** @type {{runs: Run[]}} */ { runs }) => {
        const layer = this.element.appendChild(Object.assign(document.createElement("div"), { className: "text" }));
        return runs.map((run) => ({ text: run.text, span: layer.appendChild(place(run)) }));
      },
      () => [],
    ));
  }

  /**
   * Marks what `pattern` matches, and match number `current` more strongly.
   * @param {RegExp | null} pattern
   * @param {number} current
   */
  async mark(pattern, current) {
    if (!pattern && !this.#runs) return;
    const runs = await this.#text();
    const matches = pattern ? [...runs.map(({ text }) => text).join("").matchAll(pattern)] : [];
    let [start, next] = [0, 0];
    for (const { text, span } of runs) {
      /** @type {(string | HTMLElement)[]} */
      const pieces = [];
      let done = 0;
      // A match may go on into the next run, and is then marked there too.
      for (; next < matches.length && matches[next].index < start + text.length; next++) {
        const from = matches[next].index - start;
        const to = from + matches[next][0].length;
        const mark = Object.assign(document.createElement("mark"), { textContent: text.slice(Math.max(from, 0), to) });
        mark.classList.toggle("current", next === current);
        pieces.push(text.slice(done, Math.max(from, 0)), mark);
        done = to;
        if (to > text.length) break;
      }
      if (pieces.length > 0 || span.childElementCount > 0) span.replaceChildren(...pieces, text.slice(done));
      start += text.length;
    }
  }
}

/** @param {Run} run */
function place({ text, x, y, width, height, angle }) {
  const span = Object.assign(document.createElement("span"), { textContent: text });
  const stretch = width / (ruler.measureText(text.trimEnd()).width || FONT_PX);
  span.style.transform = `translate(${x}px, ${y}px) rotate(${angle}deg) scale(${stretch}, ${height / FONT_PX})`;
  return span;
}
