// Waits for a board of the pool `boards`, tests it and gives it back. Its token needs `pools/boards:join`.

import { setTimeout as sleep } from "node:timers/promises";
import { call } from "./anteroom.mjs";

/**
 * Your work goes here. A step must take less than the pool's `alive_timeout`.
 * @param {string} step @param {string} board
 */
async function runStep(step, board) {
  console.log(`${step} ${board}`);
  await sleep(200);
}

/** @param {string} path */
async function heartbeat(path, query = "") {
  const ticket = await call("POST", `${path}/heartbeat${query}`);
  if (ticket.state === "ended") throw new Error(`the ticket has ended: ${ticket.reason}`);
  return ticket;
}

let ticket = await call("POST", "/v1/pools/boards/tickets", {});
const path = `/v1/tickets/${ticket.id}`;
try {
  while (ticket.state !== "holding") {
    console.log(`${ticket.ahead} ahead`);
    ticket = await heartbeat(path, `?wait=25s&after=${ticket.version}`);
  }
  for (const step of ["erase", "flash", "test"]) {
    // No step begins unless the server has just said that the board is still ours.
    await runStep(step, (await heartbeat(path)).resources[0].name);
  }
} finally {
  await call("DELETE", path);
}
