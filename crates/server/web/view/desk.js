// The pages on their scrolling desk: which are drawn, how large, and which one is being read.

import { Page } from "./page.js";

/** Pixels to the point at 100%. */
const ACTUAL = 96 / 72;
const STEPS = [0.02, 0.05, 0.1, 0.25, 0.33, 0.5, 0.67, 0.75, 1, 1.25, 1.5, 2, 3, 4, 6].map((zoom) => zoom * ACTUAL);
/** Fitting never enlarges beyond this, since lines across a wide screen are hard to read. */
const LARGEST_FIT = 1.25 * ACTUAL;
const SMALLEST_SLIDE = 0.75 * ACTUAL;
/** A page wider than this many points is a sheet, which would be unreadable if it were made to fit. */
const WIDEST_FITTED = 2000;
/** Sharper images are fetched once zooming has rested for this long. */
const SETTLE_MS = 150;

export class Desk {
  /** @type {Page[]} */
  pages = [];
  /** Those on the screen or close to it. @type {Set<Page>} */
  near = new Set();
  /** The page being read. */
  number = 1;
  #scale = ACTUAL;
  #isFitted = true;
  #settling = 0;
  /** Where a jump left the desk. The last pages cannot reach the top, so the position alone does not say. */
  #jumpedTo = -1;
  #observer;

  /**
   * @param {HTMLElement} element It scrolls.
   * @param {HTMLElement} list Holds the pages.
   * @param {(page?: Page) => void} onChange Told of a page that has been drawn, and of any scroll or zoom.
   */
  constructor(element, list, onChange) {
    this.element = element;
    this.list = list;
    this.onChange = onChange;
    this.#observer = new IntersectionObserver((entries) => entries.forEach((entry) => this.#notice(entry)), {
      root: element,
      rootMargin: "100% 100000px",
    });
    new ResizeObserver(() => this.#isFitted && this.fit()).observe(element);
    element.addEventListener("scroll", () => this.#follow(), { passive: true });
    this.#zoomByGestures();
  }

  get percent() {
    return Math.round((100 * this.#scale) / ACTUAL);
  }

  /**
   * Makes these the pages. Those that are there already stay as they are.
   * @param {import("./source.js").Source} source
   * @param {import("./page.js").Size[]} sizes
   */
  lay(source, sizes) {
    for (const page of this.pages.splice(sizes.length)) {
      this.#observer.unobserve(page.element);
      this.near.delete(page);
      page.release();
      page.element.remove();
    }
    for (const size of sizes.slice(this.pages.length)) {
      const page = new Page(source, this.pages.length + 1, size);
      page.element.dataset.number = String(page.number);
      this.pages.push(page);
      this.#observer.observe(this.list.appendChild(page.element));
    }
    if (this.#isFitted) this.fit();
  }

  /** @param {IntersectionObserverEntry} entry */
  #notice({ target, isIntersecting }) {
    const page = this.pages[Number(/** @type {HTMLElement} */ (target).dataset.number) - 1];
    if (page && isIntersecting) {
      this.near.add(page);
      this.#draw(page);
    } else if (this.near.delete(page)) {
      page.release();
    }
  }

  /** @param {Page} page */
  async #draw(page) {
    await page.draw(this.#scale);
    this.onChange(page);
  }

  #follow() {
    const { scrollTop, clientHeight, scrollHeight } = this.element;
    if (scrollTop === this.#jumpedTo || this.pages.length === 0) return;
    this.#jumpedTo = -1;
    const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    this.number = isAtEnd ? this.pages.length : this.#pageAt(scrollTop + Math.min(scrollTop, clientHeight / 3)).number;
    this.onChange();
  }

  /** @param {number} top */
  #pageAt(top) {
    let [low, high] = [0, this.pages.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.pages[middle].element.offsetTop <= top) low = middle;
      else high = middle - 1;
    }
    return this.pages[low];
  }

  /** @param {number} number */
  jump(number) {
    this.number = Math.min(Math.max(Math.trunc(number), 1), this.pages.length);
    this.element.scrollTop = this.pages[this.number - 1].element.offsetTop - this.pages[0].element.offsetTop;
    this.#jumpedTo = this.element.scrollTop;
    this.onChange();
  }

  /** Not `scrollIntoView`, which would also scroll a page that frames this one. @param {Element} target */
  reveal(target) {
    const [box, desk] = [target.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const isAside = box.left < desk.left || box.right > desk.right;
    this.element.scrollBy(isAside ? box.left - desk.left - desk.width / 3 : 0, box.top - desk.top - desk.height / 3.5);
  }

  fit() {
    const sizes = this.pages.map(({ size }) => size).filter(({ width }) => width <= WIDEST_FITTED);
    const usual = sizes.sort((a, b) => a.width - b.width)[sizes.length >> 1];
    // A slide is seen whole, unless that would make it small.
    const room = this.element.clientHeight - 2 * parseFloat(getComputedStyle(this.element).paddingTop);
    const tallest = usual?.width > usual?.height ? Math.max(room / usual.height, SMALLEST_SLIDE) : Infinity;
    this.zoom(usual ? Math.min(this.list.clientWidth / usual.width, tallest, LARGEST_FIT) : ACTUAL, 0, 0);
    this.#isFitted = true;
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const beyond = STEPS.filter((scale) => (scale / this.#scale - 1) * direction > 0.02);
    this.zoom(beyond.at(direction > 0 ? 0 : -1) ?? this.#scale);
  }

  /**
   * Keeps what is at (x, y) of the desk in its place.
   * @param {number} scale
   */
  zoom(scale, x = this.element.clientWidth / 2, y = this.element.scrollTop && this.element.clientHeight / 2) {
    const desk = this.element;
    const page = this.#pageAt(desk.scrollTop + y)?.element;
    const across = page && (desk.scrollLeft + x - page.offsetLeft) / (page.offsetWidth || 1);
    const down = page && (desk.scrollTop + y - page.offsetTop) / (page.offsetHeight || 1);
    this.#scale = Math.min(Math.max(scale, STEPS[0]), STEPS[STEPS.length - 1]);
    this.#isFitted = false;
    this.list.style.setProperty("--scale", String(this.#scale));
    if (page && x) desk.scrollLeft = page.offsetLeft + across * page.offsetWidth - x;
    if (page && (y || desk.scrollTop)) desk.scrollTop = page.offsetTop + down * page.offsetHeight - y;
    clearTimeout(this.#settling);
    this.#settling = window.setTimeout(() => this.near.forEach((near) => this.#draw(near)), SETTLE_MS);
    this.onChange();
  }

  /** A wheel with Ctrl, which is also a touchpad's pinch, and two fingers on a screen. */
  #zoomByGestures() {
    /** @type {(factor: number, x: number, y: number) => void} */
    const zoomAt = (factor, x, y) => this.zoom(this.#scale * factor, x, y - this.element.getBoundingClientRect().top);
    const onWheel = (/** @type {WheelEvent} */ event) => {
      if (!event.ctrlKey || this.pages.length === 0) return;
      event.preventDefault();
      zoomAt(Math.exp(-Math.max(-20, Math.min(20, event.deltaY)) / 100), event.clientX, event.clientY);
    };
    this.element.addEventListener("wheel", onWheel, { passive: false });

    let spread = 0;
    const onTouch = (/** @type {TouchEvent} */ { type, touches }) => {
      const [a, b] = Array.from(touches);
      const before = spread;
      spread = b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : 0;
      if (type === "touchmove" && before && spread) {
        zoomAt(spread / before, (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
      }
    };
    this.element.addEventListener("touchstart", onTouch, { passive: true });
    this.element.addEventListener("touchmove", onTouch, { passive: true });
  }
}
