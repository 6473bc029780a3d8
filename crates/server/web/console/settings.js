// The settings of each noun: showing them, and changing them.

import { call } from "./api.js";
import { words } from "./format.js";
import { askFor, reveal } from "./parts/dialogs.js";
import { button, card, facts } from "./parts/layout.js";
import { h } from "./view.js";

/**
 * `name` is the API's, with a dot for a part of an object.
 * @typedef {{name: string, type: "duration" | "count" | "text" | "target" | "switch" | string[], help: string}} Setting
 */

/** @type {Setting} */
const NOTIFY = { name: "notify", type: "target", help: "Gets events: queue:NAME or mailbox:NAME" };

/** @type {Record<string, Setting[]>} */
const SETTINGS = {
  queues: [
    { name: "timeout", type: "duration", help: "The longest that one attempt may run" },
    { name: "max_attempts", type: "count", help: "Then the job is dead" },
    { name: "backoff.first", type: "duration", help: "The wait before the first retry" },
    { name: "backoff.max", type: "duration", help: "The longest wait before a retry" },
    { name: "concurrency", type: "count", help: "The most jobs running at once" },
    { name: "group_concurrency", type: "count", help: "The same for each group" },
    { name: "rate.max", type: "count", help: "The most jobs handed out in a period" },
    { name: "rate.per", type: "duration", help: "That period" },
    { name: "keep_done", type: "duration", help: "How long done and cancelled jobs stay" },
    NOTIFY,
    {
      name: "webhook.url",
      type: "text",
      help: "Gets each payload. Changing its origin drops the headers, and emptying it drops the secret too",
    },
  ],
  mailboxes: [
    { name: "max_depth", type: "count", help: "The most unacknowledged messages" },
    { name: "when_full", type: ["refuse", "drop_oldest"], help: "What one more does" },
    { name: "offline_after", type: "duration", help: "Silence after which the reader is offline" },
    { name: "keep_done", type: "duration", help: "How long ended messages stay" },
    NOTIFY,
  ],
  pools: [
    { name: "attended", type: "switch", help: "People wait here, and get offers" },
    { name: "per_user", type: "count", help: "Resources that one user may hold" },
    { name: "on_conflict", type: ["keep", "replace"], help: "When a user joins again" },
    { name: "alive_timeout", type: "duration", help: "Silence after which a hold is lost" },
    { name: "keep_place", type: "duration", help: "How long a silent waiter keeps its place" },
    { name: "answer_within", type: "duration", help: "The time to take an offer or answer" },
    { name: "idle_after", type: "duration", help: "Then a holder is asked “still there?”" },
    { name: "max_hold", type: "duration", help: "The longest hold" },
    { name: "evict", type: ["when_wanted", "always"], help: "When those two limits apply" },
    { name: "max_waiting", type: "count", help: "The longest line" },
    { name: "keep_history", type: "duration", help: "How long ended tickets stay" },
    { name: "cleanup.queue", type: "text", help: "Gets a job after each hold" },
    NOTIFY,
  ],
  documents: [
    { name: "timeout", type: "duration", help: "The time limit of one conversion" },
    { name: "timeout_per_mib", type: "duration", help: "Added for each MiB of the file" },
    { name: "max_attempts", type: "count", help: "Then the document has failed" },
  ],
};

/** @param {Setting} setting */
const label = (setting) => words(setting.name.replace(".url", " URL").replace("_mib", " MiB").replace(".", " "));

/** A setting as a field shows it. @param {Setting} setting @param {any} object @returns {string} */
function read({ name, type }, object) {
  const value = name.split(".").reduce((outer, part) => outer?.[part], object);
  if (value == null) return "";
  if (type === "target") return Object.entries(value)[0].join(":");
  return type === "switch" ? (value ? "yes" : "no") : String(value);
}

/** A field's text as the API takes it. The server judges it. @param {Setting} setting @param {string} text @param {any} object */
function written({ name, type }, text, object) {
  if (text === "") return null;
  if (type === "switch") return text === "yes";
  if (type === "count") return /^\d+$/.test(text) ? Number(text) : text;
  if (type !== "target") return text;
  const [, kind, target] = /^(queue|mailbox):(.*)$/.exec(text) ?? [];
  if (!kind) throw new Error("Write a target as queue:NAME or mailbox:NAME");
  return { [kind]: target, ttl: kind === "mailbox" ? object[name]?.ttl : undefined };
}

/**
 * Only what was changed, so that the rest goes on following its default. An object is sent whole.
 * @param {Setting[]} settings @param {Record<string, string>} given @param {any} object
 */
function changes(settings, given, object) {
  /** @type {Record<string, unknown>} */
  const body = {};
  for (const setting of settings.filter((setting) => given[setting.name] !== read(setting, object).trim())) {
    const [outer, inner] = setting.name.split(".");
    const parts = settings.filter(({ name }) => name.startsWith(`${outer}.`));
    const values = parts.map((part) => [part.name.split(".")[1], written(part, given[part.name], object)]);
    if (outer === "rate" && values.filter(([, value]) => value === null).length === 1) {
      throw new Error("A rate needs both its max and its period. Empty both to lift it");
    }
    if (!inner) body[outer] = written(setting, given[outer], object);
    else body[outer] = values.some(([, value]) => value !== null) ? Object.fromEntries(values) : null;
  }
  return body;
}

/** @param {string} kind @param {string} target @param {any} object */
function edit(kind, target, object) {
  const fields = SETTINGS[kind].map((setting) => ({
    name: setting.name,
    label: label(setting),
    help: setting.help,
    value: read(setting, object),
    choices: setting.type === "switch" ? ["no", "yes"] : Array.isArray(setting.type) ? setting.type : undefined,
  }));
  askFor({
    title: "Edit settings",
    text: "An empty field goes back to its default. Write times as 90s, 15m or 7d. A shorter history is trimmed at once.",
    fields,
    verb: "Save",
    async act(given) {
      const { webhook } = await call("PUT", target, changes(SETTINGS[kind], given, object));
      if (webhook?.secret) reveal("The webhook's secret", webhook.secret);
      return "Saved the settings";
    },
  });
}

/** @param {string} kind @param {string} target its path in the API @param {any} object @param {boolean} mayEdit */
export function settingsCard(kind, target, object, mayEdit) {
  const none = () => h("span", { class: "muted" }, "none");
  return card(
    { title: "Settings", tools: mayEdit && button("Edit settings", () => edit(kind, target, object)) },
    facts(SETTINGS[kind].map((setting) => [label(setting), read(setting, object) || none()])),
  );
}
