// What can be done to jobs, messages and tickets from several pages. Whatever destroys something asks first.

import { call, path } from "./api.js";
import { askFirst, perform } from "./parts/dialogs.js";
import { button } from "./parts/layout.js";
import { may, me } from "./session.js";

/** @param {import("./types.js").Job} job */
export function jobActions({ id, queue, state }) {
  const retry = () => perform(`Job ${id} is in line again`, () => call("POST", path`jobs/${id}/retry`));
  const cancel = () =>
    askFirst({
      title: `Cancel job ${id}?`,
      text: state === "running" ? "Its worker is told to stop, and it never runs again." : "It never runs again.",
      verb: "Cancel the job",
      act: async () => `Job ${id} is ${(await call("DELETE", path`jobs/${id}`)).state}`,
    });
  return [
    state === "dead" && may("queues", queue) && button("Retry", retry),
    state !== "done" && state !== "cancelled" && button("Cancel", cancel, "danger"),
  ];
}

/** @param {import("./types.js").Message} message */
export function messageActions({ id, ended_at, deliveries }) {
  const cancel = () =>
    askFirst({
      title: `Cancel message ${id}?`,
      text:
        deliveries > 0 ? "It is not delivered again, but the reader may have it already." : "It is never delivered.",
      verb: "Cancel the message",
      act: async () => `Message ${id} is ${(await call("DELETE", path`messages/${id}`)).state}`,
    });
  return !ended_at && button("Cancel", cancel, "danger");
}

/** @param {{id: string, pool: string, user?: ?string, state: string}} ticket */
export function ticketActions({ id, pool, user, state }) {
  const verb = may("pools", pool) ? "Revoke" : "End";
  const end = () =>
    askFirst({
      title: `${verb} ${user && user !== me.user ? `the ticket of ${user}` : `ticket ${id}`}?`,
      text:
        state === "holding" ? "The hold ends now, and the next in line gets its turn." : "Its place in line is lost.",
      verb: `${verb} the ticket`,
      act: async () =>
        `The ticket has ended: ${(await call("DELETE", path`tickets/${id}?revoke=${String(verb === "Revoke")}`)).reason}`,
    });
  return state !== "ended" && button(verb, end, "danger");
}

/** @param {string} target the settings' path in the API @param {string} what @param {boolean} isPaused */
export function pauseButton(target, what, isPaused) {
  const toggle = () =>
    perform(`${isPaused ? "Resumed" : "Paused"} ${what}`, () => call("PUT", target, { paused: !isPaused }));
  return button(isPaused ? "Resume" : "Pause", toggle, isPaused ? "primary" : "");
}

/** @param {string} section @param {string} noun @param {string} name @param {string} loss what goes with it */
export function deleteButton(section, noun, name, loss) {
  const act = async () => {
    await call("DELETE", path`${section}/${name}`);
    location.assign(`#/${section}`);
    return `Deleted ${noun} ${name}`;
  };
  const question = {
    title: `Delete ${noun} ${name}?`,
    text: `${loss} This cannot be undone.`,
    verb: `Delete the ${noun}`,
  };
  return button("Delete", () => askFirst({ ...question, name, act }), "danger");
}
