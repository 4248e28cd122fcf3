// Requests to the daemon. Addresses are relative, so that a proxy may serve the page under any path.

import { toast } from "./dialogs.js";
import { refusalWords } from "./reasons.js";

const READING_MS = 10000;

export async function request(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", "X-Requested-With": "edgewatch" },
    body: body && JSON.stringify(body),
    signal: method === "GET" ? AbortSignal.timeout(READING_MS) : null,
  }).catch(() => {
    throw new Error("The camera cannot be reached.");
  });
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(refusalWords(answer?.error ?? response.statusText));
  if (!answer) throw new Error("The camera's answer broke off.");
  if (answer.warning) toast(answer.warning, { bad: true });
  return answer;
}

export const configure = (patch) => request("PATCH", "settings", patch);

// Tells the user how a request went, and returns whether it worked.
export async function attempt(pending, done) {
  try {
    const answer = await pending;
    if (done && !answer.warning) toast(done);
    return true;
  } catch (error) {
    toast(error.message, { bad: true });
    return false;
  }
}
