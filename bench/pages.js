// Times every page for the workload `pages`. The console's own list of sections says which there are.

/** @typedef {import("../crates/testkit/browser/harness.js").Kit} Kit */
/** @typedef {import("playwright-core").Page} Page */

/**
 * Milliseconds until `selector` is painted: from setting `hash`, or else from the start of the navigation.
 * @param {Page} page @param {string} selector @param {string} [hash]
 */
function painted(page, selector, hash) {
  return page.evaluate(
    async ({ selector, hash }) => {
      const began = hash ? performance.now() : 0;
      if (hash) location.hash = hash;
      while (!document.querySelector(selector)) {
        if (performance.now() - began > 20_000) throw new Error(`${selector} never came`);
        await new Promise(requestAnimationFrame);
      }
      await new Promise((done) => setTimeout(done));
      return performance.now() - began;
    },
    { selector, hash },
  );
}

/** @param {Kit} kit */
export async function timeAll(kit) {
  const { url, rounds, admin, names, waiter, viewer, preview } = kit.input;
  /** @type {Map<string, number[]>} */
  const times = new Map();
  /** @param {string} page @param {number} milliseconds */
  const note = (page, milliseconds) => times.set(page, [...(times.get(page) ?? []), milliseconds / 1000]);

  for (let round = 0; round < rounds; round++) {
    /** @param {string} label @param {string} path @param {string} selector */
    const load = async (label, path, selector) => {
      const page = await (await kit.profile()).newPage();
      await page.goto(url + path, { waitUntil: "commit" });
      note(label, await painted(page, selector));
      return page;
    };
    await (await load("/wait/POOL", `/wait/${names.pools}#token=${waiter}`, "#leave:not([hidden])")).context().close();
    await (await load("/view/ID", `/view/${preview}#token=${viewer}`, "#pages img[src]")).context().close();
    const page = await load("/console", `/console#token=${admin}`, '.page[data-key="/"]');

    /** @type {[string, boolean, boolean][]} */
    const sections = await page.evaluate(`import("./assets/console/sections.js").then(({ SECTIONS }) =>
      [...SECTIONS].map(([section, { all, one }]) => [section, !!all, !!one]))`);
    // The overview is open already, so it comes last.
    for (const [section, hasAll, hasOne] of [...sections.slice(1), sections[0]]) {
      if (hasOne && !names[section]) throw new Error(`the page of one of ${section} has no timing`);
      for (const name of [...(hasAll ? [""] : []), ...(hasOne ? [names[section]] : [])]) {
        const hash = `#/${section}${name && `/${name}`}${section === "search" ? `?text=${names.queues}` : ""}`;
        note(`#/${section}${name && "/NAME"}`, await painted(page, `.page[data-key="${section}/${name}"]`, hash));
      }
    }
    await page.context().close();
  }
  for (const [page, seconds] of times) await kit.ask({ page, seconds });
}
