// The service worker through which notifications are shown, since phones allow no other way. It handles no requests.

/** The types of workers cannot be loaded beside those of pages. @type {any} */
const worker = self;

worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  const focus = async () => {
    /** @type {{url: string, focus: () => Promise<unknown>}[]} */
    const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
    await tabs.find((tab) => new URL(tab.url).pathname === event.notification.tag)?.focus();
  };
  event.waitUntil(focus());
});
