// Waiting on conditions. No test sleeps for a fixed time.

import { setTimeout } from "node:timers/promises";

/** Only a failing test waits this long, so it can suit the slowest CI machine. */
export const TIMEOUT = 60_000;

/** Retries until `attempt` stops throwing, and throws its last error when time is up. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + TIMEOUT;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(100);
    }
  }
}
