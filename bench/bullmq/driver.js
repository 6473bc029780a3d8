// Drives BullMQ for the runner. Its argument is a task as JSON. It prints "measuring" when the timed part begins,
// and then the outcome as one line of JSON.

import { Queue, Worker } from "bullmq";
import { Ledger, now } from "./ledger.js";

/**
 * @typedef {{port: number, payloadBytes: number, workers: number, concurrency: number}} Common
 * @typedef {Common & {kind: "jobs", producers: number, warmUpMs: number, lengthMs: number}} JobsTask
 * @typedef {Common & {kind: "timers", count: number, spacingMs: number, leadMs: number}} TimersTask
 */

const BULK = 1000;
const TIMER_WARM_UP_MS = 1000;
/** A job that has not arrived this long after the last was due counts as lost. */
const PATIENCE_MS = 60_000;

/** @type {JobsTask | TimersTask} */
const task = JSON.parse(process.argv[2]);
// Auto-pipelining is left off: it made BullMQ slower.
const connection = { host: "127.0.0.1", port: task.port };
const queue = new Queue("bench", { connection, defaultJobOptions: { removeOnComplete: true } });
let ledger = new Ledger(task.payloadBytes);
const workers = Array.from({ length: task.workers }, () => {
  const options = { connection, concurrency: task.concurrency };
  const worker = new Worker("bench", async (job) => ledger.receive(job.data), options);
  worker.on("completed", () => ledger.complete());
  worker.on("failed", (_job, error) => fail(error));
  worker.on("error", fail);
  return worker;
});
queue.on("error", fail);

await Promise.all([queue, ...workers].map((part) => part.waitUntilReady()));
await (task.kind === "jobs" ? wholeJobs(task) : timers(task));
await Promise.all([...workers, queue].map((part) => part.close()));

/** @param {JobsTask} task */
async function wholeJobs({ producers, warmUpMs, lengthMs }) {
  await produce(producers, warmUpMs);
  ledger = new Ledger(task.payloadBytes);
  await measure(() => produce(producers, lengthMs));
}

/**
 * @param {number} producers
 * @param {number} lengthMs
 */
async function produce(producers, lengthMs) {
  const end = now() + lengthMs;
  const producer = async () => {
    while (now() < end) {
      await queue.add("job", ledger.issue(now()));
      // As in the other drivers, where each connection has one job waiting and one in hand.
      await ledger.fewerUnfinishedThan(2 * producers);
    }
  };
  await withPatience(Promise.all(Array.from({ length: producers }, producer)), end);
  await withPatience(ledger.fewerUnfinishedThan(1), end);
}

/** @param {TimersTask} task */
async function timers({ count, spacingMs, leadMs }) {
  // Node compiles hot code as it runs, which a long-lived worker would have behind it.
  await produce(task.concurrency, TIMER_WARM_UP_MS);
  ledger = new Ledger(task.payloadBytes);
  const timestamp = Date.now();
  for (let start = 0; start < count; start += BULK) {
    const jobs = Array.from({ length: Math.min(BULK, count - start) }, (_, index) => {
      // BullMQ adds the delay to the job's timestamp, so fixing both gives an exact due time.
      const delay = leadMs + (start + index) * spacingMs;
      return { name: "timer", data: ledger.issue(timestamp + delay), opts: { timestamp, delay } };
    });
    await queue.addBulk(jobs);
  }
  if (Date.now() >= timestamp + leadMs) throw new Error(`putting the timers took more than ${leadMs} ms`);
  await measure(() => withPatience(ledger.fewerUnfinishedThan(1), timestamp + leadMs + count * spacingMs));
}

/** @param {() => Promise<void>} work */
async function measure(work) {
  console.log("measuring");
  const [start, cpuBefore] = [now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  console.log(JSON.stringify({ elapsed: (now() - start) / 1e3, cpu: (user + system) / 1e6, delays: ledger.delays }));
}

/**
 * @param {Promise<unknown>} work
 * @param {number} lastDue
 */
async function withPatience(work, lastDue) {
  const timer = setTimeout(() => fail(new Error("some jobs never arrived")), lastDue + PATIENCE_MS - now());
  await work;
  clearTimeout(timer);
}

/** @param {Error} error */
function fail(error) {
  console.error(error);
  process.exit(1);
}
