// Talk to the server. Addresses are relative, so the page also works under a proxy's path.
// Every failure becomes an ApiError, except an abort, which stays the browser's AbortError.

import { credentials, signIn } from "./session.js";

class ApiError extends Error {
  constructor({ message, ...rest }) {
    super(message);
    Object.assign(this, rest); // Its `code`, and any details.
  }
}

const UNREACHABLE = { code: "unreachable", message: "The server can't be reached. Check that it runs, and try again." };
const CUT_OFF = { code: "cut_off", message: "The connection broke before the reply was whole. Try again." };

export const isAbort = (error) => error.name === "AbortError";

export async function get(path, query, signal) {
  return whole((await request(path, { query, signal })).json());
}

export async function post(path, json, signal) {
  const response = await request(path, { json, signal });
  return response.status === 204 ? null : whole(response.json());
}

/** A GET, or a POST when there is `json` or a `file`. If the server does not know us, it signs in and tries again. */
export async function request(path, { query = {}, json, file, signal }) {
  const body = json ? JSON.stringify(json) : file;
  const type = body && { "Content-Type": json ? "application/json" : "application/octet-stream" };
  for (;;) {
    const options = { method: body ? "POST" : "GET", headers: { ...type, ...credentials() }, body, signal };
    const response = await translated(fetch(address(path, query), options), UNREACHABLE);
    if (response.ok) return response;
    const cause = await causeOf(response);
    const unknown = response.status === 401 || cause.code === "bad_csrf";
    if (!unknown || !(await signIn(options.headers))) throw new ApiError(cause);
  }
}

/** Read server-sent events. `handlers` get the early ones by name, and the one named `last` is returned. */
export async function follow(response, handlers, last) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await whole(reader.read());
    if (done) throw new ApiError(CUT_OFF);
    const events = (rest + value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name === "error") throw new ApiError(JSON.parse(data).error);
      if (name === last) return JSON.parse(data);
      handlers[name]?.(JSON.parse(data));
    }
  }
}

export const whole = (reading) => translated(reading, CUT_OFF);

async function translated(promise, cause) {
  try {
    return await promise;
  } catch (error) {
    throw isAbort(error) ? error : new ApiError(cause);
  }
}

async function causeOf(response) {
  const body = await response.json().catch(() => null);
  const message = `Something between this page and the server answered with status ${response.status}. Try again.`;
  return body?.error?.message ? body.error : { code: "bad_reply", message };
}

function address(path, query) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values ?? []].flat().map((one) => [name, one]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}
