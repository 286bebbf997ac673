// Calls to the server. The token lives in this tab's storage: a cookie would be sent to every port of this machine.

import { change, state } from "./store.js";

/** Takes the token, or the whole address that partface printed. */
export function useToken(text) {
  const token = text.includes("#token=") ? decodeURIComponent(text.split("#token=")[1]) : text;
  sessionStorage.setItem("token", token.replace(/[^!-~]/g, ""));
}

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same call may do better later: the server was away, or has a new token. */
  get passes() {
    return [0, 401].includes(this.status);
  }
}

export const pause = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `/api/${path}?${new URLSearchParams(pairs.filter(([, value]) => value != null))}`;
}

/** The response to a call, waiting while the server is busy. Throws a Refusal in the server's words. */
async function send(method, path, { query, json, file, signal } = {}) {
  const headers = {
    authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}`,
    "content-type": `application/${file ? "octet-stream" : "json"}`,
    ...(state.identity && path !== "about" && { "partface-gallery": state.identity }),
  };
  const body = file ?? (json && JSON.stringify(json));
  for (;;) {
    const response = await fetch(address(path, query), { method, headers, body, signal }).catch((error) => {
      const advice = `Is partface serve still running${file ? ", and is the file still there" : ""}?`;
      throw signal?.aborted ? error : new Refusal(0, `There was no answer. ${advice}`);
    });
    if (response.ok) return response;
    if (response.status === 401 && headers.authorization.endsWith(` ${sessionStorage.getItem("token") ?? ""}`)) {
      change({ locked: true });
    }
    if (response.status !== 429) {
      const { detail } = await response.json().catch(() => ({ detail: "partface failed. Its terminal says why." }));
      throw new Refusal(response.status, detail);
    }
    await pause(response.headers.get("retry-after"));
  }
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

/** An address for an <img> or a <video>, which cannot send the token itself. */
export async function blobAt(method, path, options) {
  return URL.createObjectURL(await (await send(method, path, options)).blob());
}

/** Each value of an answer in JSON Lines, as it arrives. */
export async function* lines(method, path, options) {
  const reader = (await send(method, path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader.read().catch(() => Promise.reject(new Refusal(0, "The answer broke off.")));
  let rest = "";
  for (let read; !(read = await next()).done;) {
    const whole = (rest + read.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}
