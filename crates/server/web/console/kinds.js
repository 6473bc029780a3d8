// The kinds of line that the overview and the charts know, and the words for what happens in each.

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} one
 * @property {string} items What waits in it.
 * @property {string[]} waitingStates
 * @property {string} givenUpState
 * @property {Record<"arrived" | "succeeded" | "failed" | "waiting" | "active", string>} words
 * @property {string} about What it is for, and `command` makes the first.
 * @property {string} command
 */

/** @type {Record<string, Kind>} */
export const KINDS = {
  queues: {
    title: "Queues",
    one: "queue",
    items: "Jobs",
    waitingStates: ["ready"],
    givenUpState: "dead",
    words: { arrived: "Put", succeeded: "Done", failed: "Failed", waiting: "Ready", active: "Running" },
    about: "A queue holds jobs until a worker takes them. The first job makes it.",
    command: `anteroom job put emails '{"to": "ada@example.com"}'`,
  },
  mailboxes: {
    title: "Mailboxes",
    one: "mailbox",
    items: "Messages",
    waitingStates: ["queued", "delivered"],
    givenUpState: "",
    words: { arrived: "Sent", succeeded: "Acked", failed: "Failed", waiting: "Queued", active: "Delivered" },
    about: "A mailbox holds messages for one device, and delivers them in order.",
    command: `anteroom send home-7 '{"light": "off"}'`,
  },
  pools: {
    title: "Pools",
    one: "pool",
    items: "Tickets",
    waitingStates: ["waiting"],
    givenUpState: "",
    words: { arrived: "Joined", succeeded: "Released", failed: "Lost", waiting: "Waiting", active: "Holding" },
    about: "A pool lends its resources to people or programs, who wait in line for them.",
    command: "anteroom pool set lab --resource scope-1 --resource scope-2",
  },
  documents: {
    title: "Documents",
    one: "documents",
    items: "Documents",
    waitingStates: ["queued"],
    givenUpState: "failed",
    words: { arrived: "Uploaded", succeeded: "Ready", failed: "Failed", waiting: "Queued", active: "Converting" },
    about: "An uploaded file is stored at once, and gets its preview in the background.",
    command: "anteroom upload letter.docx",
  },
};
