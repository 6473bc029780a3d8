// Works on the queue `greetings`. Its token needs `queues/greetings:work`.

import { call } from "./anteroom.mjs";

/** Your work goes here. It must be safe to repeat. @param {{name: string}} payload */
async function greet(payload) {
  return `Hello, ${payload.name}`;
}

for (;;) {
  // Without a `lease` the job is ours until its timeout, and needs no heartbeats.
  const { jobs } = await call("POST", "/v1/queues/greetings/claim?wait=25s", {});
  for (const job of jobs) {
    await greet(job.payload)
      .then(
        (result) => call("POST", `/v1/leases/${job.lease}/complete`, { result }),
        (error) => call("POST", `/v1/leases/${job.lease}/fail`, { error: String(error) }),
      )
      .catch((refusal) => {
        if (refusal.status !== 409) throw refusal; // The job was cancelled or timed out meanwhile.
      });
  }
}
