// One ticket.

import { ticketActions } from "../actions.js";
import { get, path } from "../api.js";
import { counted } from "../format.js";
import { card, facts, heading } from "../parts/layout.js";
import { badge, causeNotice, chips, exactly, labelChips } from "../parts/values.js";
import { address } from "../route.js";

/** @type {import("../route.js").Page} */
export async function ticketPage({ name: id }) {
  /** @type {import("../types.js").Ticket} */
  const ticket = await get(path`tickets/${id}`);
  const about = facts([
    ["User", ticket.user],
    ["Key", ticket.key],
    ["Asks for", [counted(ticket.count, "resource"), " ", labelChips(ticket.labels)]],
    ["Priority", ticket.priority !== 0 && ticket.priority],
    ["Ahead of it", ticket.ahead],
    ["Expected to start", exactly(ticket.estimated_start)],
    ["Resources", chips(ticket.resources.map(({ name }) => name))],
    ["Joined", exactly(ticket.joined_at)],
    ["Started", exactly(ticket.started_at)],
    ["Must confirm by", exactly(ticket.confirm_by)],
    ["Is to end", exactly(ticket.ends_at)],
    ["Ended", exactly(ticket.ended_at)],
    ["Fence", ticket.fence],
  ]);
  return [
    heading({
      title: `Ticket ${id}`,
      trail: [
        ["Pools", "#/pools"],
        [ticket.pool, address("pools", ticket.pool)],
      ],
      beside: badge(ticket.reason ?? ticket.state),
      tools: ticketActions(ticket),
    }),
    causeNotice("Why it waits", ticket.waiting_for),
    card({}, about),
  ];
}
