// Carries out the commands for one home. Its token needs `mailboxes/NAME:read`, which decides the home.

import { call } from "./anteroom.mjs";

/** Your device goes here. A command may come twice. @param {{light: string}} command */
async function carryOut(command) {
  return `The light is ${command.light}`;
}

let cursor = "";
for (;;) {
  // One at a time, so that no command expires while it waits here for its turn.
  const delivery = await call("GET", `/v1/mailboxes/me/messages?max=1&wait=25s&ack=${cursor}`);
  for (const message of delivery.messages) {
    const outcome = await carryOut(message.payload).then(
      (reply) => ({ reply }),
      (error) => ({ error: String(error) }),
    );
    await call("POST", `/v1/messages/${message.id}/ack`, outcome).catch((refusal) => {
      if (refusal.status !== 404) throw refusal; // The message was deleted meanwhile.
    });
  }
  cursor = delivery.cursor;
}
