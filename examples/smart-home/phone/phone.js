// The phone never names its family: `me` is the mailbox that its token may send to, or the one that it may watch.

/** @typedef {{state: string, deliveries: number, ended_at?: string, reply?: {lit: string[]}, error?: string}} Message */

/** @type {Record<string, string>} */
const LIGHTS = { living: "Living room", kitchen: "Kitchen", bedroom: "Bedroom", porch: "Porch" };
const REPLIES_SHOWN = 5;
/** Above the wait for a reply. A tap that has not left the phone by then never does. */
const TIMEOUT_MS = 8000;
/** A WebSocket closes with 4000 + the status. */
const TOKEN_REFUSED = [4401, 4403];

const link = new URLSearchParams(location.hash.slice(1));
const [server, token] = [link.get("server"), link.get("token") ?? ""];
const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} text */
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/** What the gateway last reported, and when. @type {string[] | undefined} */
let lit;
let reportedAt = "";
let isOnline = false;

/** @param {string} path @param {object} [body] */
async function call(path, body) {
  const options = { method: body ? "POST" : "GET", headers: { Authorization: `Bearer ${token}` } };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(`${server}/v1/${path}`, { ...options, signal, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/**
 * Waits for the gateway's reply. The command expires with the wait, so no light switches long after the tap.
 * @param {object} message
 * @returns {Promise<Message>}
 */
const send = (message) => call("mailboxes/me/messages?wait=4s", message).then(takeReport);

/** @param {Message} message */
function takeReport(message) {
  const { reply, ended_at = "" } = message;
  if (reply && ended_at >= reportedAt) [lit, reportedAt] = [reply.lit, ended_at];
  drawLights();
  return message;
}

function drawLights() {
  for (const button of byId("lights").querySelectorAll("button")) {
    const isOn = lit?.includes(button.name) ?? false;
    button.ariaChecked = String(isOn);
    const state = button.ariaBusy ? "Switching…" : !lit ? "Unknown" : isOn ? "On" : "Off";
    button.lastElementChild?.replaceChildren(state);
  }
}

/** @param {Message} message */
function describe({ state, reply, error, deliveries }) {
  if (reply) return `Lit now: ${reply.lit.map((light) => LIGHTS[light] ?? light).join(", ") || "nothing"}`;
  if (state === "replaced") return "Replaced by a later tap";
  return error ?? (deliveries === 0 ? "Never left: the gateway is not listening" : "Delivered, but no reply came");
}

/** @param {HTMLButtonElement} button */
async function tap(button) {
  const [light, on, began] = [button.name, button.ariaChecked !== "true", performance.now()];
  button.ariaBusy = "true";
  drawLights();
  const row = document.createElement("li");
  // Under one key, a later command for this light replaces one that still waits.
  const outcome = await send({ payload: { light, on }, key: light }).catch((/** @type {Error} */ error) => ({
    state: "unknown",
    deliveries: 0,
    error: `No answer from the server: ${error.message}`,
  }));
  button.ariaBusy = null;
  drawLights();
  row.classList.toggle("bad", !["acked", "replaced"].includes(outcome.state));
  row.append(
    element("strong", `${LIGHTS[light]} ${on ? "on" : "off"}`),
    element("small", `${Math.round(performance.now() - began)} ms`),
    element("span", describe(outcome)),
  );
  byId("replies").prepend(row);
  byId("replies").children[REPLIES_SHOWN]?.remove();
}

/** @param {string} label @param {"good" | "bad" | ""} tone @param {string} [notice] */
function showPresence(label, tone, notice = "") {
  Object.assign(byId("presence"), { textContent: label, className: tone });
  Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
}

async function refresh() {
  try {
    const { name, online, last_seen } = await call("mailboxes/me");
    byId("family").textContent = name.replace("gateway-", "");
    const since = last_seen ? ` since ${new Date(last_seen).toLocaleTimeString()}` : "";
    if (online) showPresence("Gateway online", "good");
    else showPresence("Gateway offline", "bad", `Nothing heard from the gateway${since}. Lights show as last reported.`);
    const hasReturned = online && !isOnline;
    isOnline = online;
    if (hasReturned) await send({ payload: {} });
  } catch (error) {
    showPresence("Not connected", "bad", /** @type {Error} */ (error).message);
  }
}

/**
 * Every phone of the family looks on at its news: the gateway's coming and going, and what other phones switched.
 * Event streams would take all six connections that a browser has to one server, and leave none for the taps.
 */
function followNews() {
  const address = `${server}/v1/mailboxes/me/messages?peek=true&token=${encodeURIComponent(token)}`;
  const news = new WebSocket(address.replace("http", "ws"));
  news.onopen = refresh;
  news.onmessage = (event) => {
    // A gap or a problem has no payload.
    const { type, data } = JSON.parse(event.data).payload ?? {};
    if (type === "message.acked") call(`messages/${data.id}`).then(takeReport, refresh);
    if (type?.startsWith("mailbox.")) refresh();
  };
  news.onclose = ({ code }) => {
    if (TOKEN_REFUSED.includes(code)) return refresh();
    showPresence("Reconnecting", "");
    setTimeout(followNews, 500 + Math.random() * 2500);
  };
}

for (const [light, label] of Object.entries(LIGHTS)) {
  const template = /** @type {HTMLTemplateElement} */ (byId("light"));
  const button = /** @type {HTMLButtonElement} */ (template.content.firstElementChild?.cloneNode(true));
  button.name = light;
  button.querySelector("strong")?.append(label);
  button.onclick = () => tap(button);
  byId("lights").append(button);
}
drawLights();
addEventListener("hashchange", () => location.reload());
if (server && token) followNews();
else showPresence("Not connected", "bad", "Open one of the links that examples/smart-home/run printed.");
