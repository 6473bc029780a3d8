// One job.

import { jobActions } from "../actions.js";
import { getVerbatim, path } from "../api.js";
import { number } from "../format.js";
import { jsonCard } from "../parts/json.js";
import { card, facts, heading } from "../parts/layout.js";
import { badge, causeNotice, exactly, sourceLink } from "../parts/values.js";
import { address } from "../route.js";
import { h } from "../view.js";

/** @param {import("../types.js").Job} job */
function errors({ errors = [] }) {
  const entries = errors.map(({ attempt, at, error }) =>
    h(
      "li",
      {},
      h("p", {}, h("b", {}, `Attempt ${attempt} `), exactly(at)),
      h("pre", { class: "bad", tabindex: 0 }, error),
    ),
  );
  return errors.length > 0 && card({ title: "Errors" }, h("ol", { class: "errors" }, entries.reverse()));
}

/** @type {import("../route.js").Page} */
export async function jobPage({ name: id }) {
  const { text, value } = await getVerbatim(path`jobs/${id}`);
  /** @type {import("../types.js").Job} */
  const job = value;
  const filtered = (/** @type {"key" | "group"} */ field) =>
    job[field] && h("a", { href: address("queues", job.queue, { [field]: job[field] }) }, job[field]);
  const wasRetried = job.errors?.some(({ attempt }) => attempt > job.attempt);
  const about = facts([
    ["Due", exactly(job.due_at)],
    ["Started", exactly(job.started_at)],
    ["Ended", exactly(job.ended_at)],
    ["Ahead of it", job.ahead !== null && number(job.ahead)],
    ["Expected to start", exactly(job.estimated_start)],
    [wasRetried ? "Attempts since the retry" : "Attempts", job.max_attempts ? `${job.attempt} of ${job.max_attempts}` : job.attempt],
    ["Priority", job.priority],
    ["Group", filtered("group")],
    ["Key", filtered("key")],
    ["Order key", job.order_key],
    ["Timeout", job.timeout],
    ["Put by", sourceLink(job.source) || job.user],
  ]);
  return [
    heading({
      title: `Job ${id}`,
      trail: [
        ["Queues", "#/queues"],
        [job.queue, address("queues", job.queue)],
      ],
      beside: badge(job.state),
      tools: jobActions(job),
    }),
    causeNotice("Why it waits", job.waiting_for),
    card({}, about),
    h(
      "div",
      { class: "columns" },
      jsonCard("Payload", text, "payload"),
      jsonCard("Progress", text, "progress"),
      jsonCard("Result", text, "result"),
      errors(job),
    ),
  ];
}
