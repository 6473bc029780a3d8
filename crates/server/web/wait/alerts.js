// Calling a person who is looking elsewhere, with a sound and a notification.

/** Browsers offer notifications only over HTTPS and on localhost. */
const canNotify = "Notification" in window && "serviceWorker" in navigator;
/** All tabs of one line share it, so that they show one notification between them. */
const tag = location.pathname;

/** @type {AudioContext | undefined} */
let audio;

/** Resolves once the worker can show notifications, and to nothing where the browser forbids workers. */
const notifier = (async () => {
  if (!canNotify) return undefined;
  const registration = await navigator.serviceWorker.register(new URL("notifier.js", import.meta.url));
  const worker = registration.installing ?? registration.waiting;
  while (!registration.active && worker) {
    await new Promise((changed) => worker.addEventListener("statechange", changed, { once: true }));
  }
  return registration;
})().catch(() => undefined);

/** Browsers allow sound only after a click or a key press, so each of those is used. */
function allowSound() {
  audio ??= new AudioContext();
  return audio.resume();
}
addEventListener("click", allowSound);
addEventListener("keyup", allowSound);

/** Whether there is anything left that the person could turn on. */
export function areOff() {
  return audio?.state !== "running" || (canNotify && Notification.permission === "default");
}

/** Call it from a click. It plays the sound, so that the person knows what to listen for. */
export async function turnOn() {
  await Promise.all([allowSound().then(chime), canNotify && Notification.requestPermission()]);
}

function chime() {
  if (audio?.state !== "running") return;
  for (const [place, frequency] of [659, 831, 988].entries()) {
    const start = audio.currentTime + 0.18 * place;
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio, { gain: 0 })];
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.25, start + 0.02);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 0.9);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.9);
  }
}

/** @param {string} title @param {string} body */
export async function call(title, body) {
  chime();
  if (!canNotify || Notification.permission !== "granted") return;
  const icon = new URL("../icon.svg", import.meta.url).href;
  await (await notifier)?.showNotification(title, { body, tag, icon, requireInteraction: true });
}

export async function clear() {
  for (const notification of (await (await notifier)?.getNotifications({ tag })) ?? []) notification.close();
}
