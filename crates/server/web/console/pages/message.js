// One message.

import { messageActions } from "../actions.js";
import { getVerbatim, path } from "../api.js";
import { jsonCard } from "../parts/json.js";
import { card, facts, heading, notice } from "../parts/layout.js";
import { badge, causeNotice, exactly, sourceLink } from "../parts/values.js";
import { address } from "../route.js";
import { h } from "../view.js";

/** @type {import("../route.js").Page} */
export async function messagePage({ name: id }) {
  const { text, value } = await getVerbatim(path`messages/${id}`);
  /** @type {import("../types.js").Message} */
  const message = value;
  const about = facts([
    ["Sent", exactly(message.sent_at)],
    ["Expires", !message.ended_at && exactly(message.expires_at)],
    ["Ended", exactly(message.ended_at)],
    ["Deliveries", message.deliveries],
    ["Key", message.key],
    ["Sent by", sourceLink(message.source) || message.user],
  ]);
  return [
    heading({
      title: `Message ${id}`,
      trail: [
        ["Mailboxes", "#/mailboxes"],
        [message.mailbox, address("mailboxes", message.mailbox)],
      ],
      beside: badge(message.state),
      tools: messageActions(message),
    }),
    causeNotice("Why it waits", message.waiting_for),
    message.error && notice("bad", h("h2", {}, "Error"), h("p", {}, message.error)),
    card({}, about),
    h("div", { class: "columns" }, jsonCard("Payload", text, "payload"), jsonCard("Reply", text, "reply")),
  ];
}
