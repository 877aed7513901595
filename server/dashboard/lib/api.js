/* Calls of the server's routes. Paths are relative, so the dashboard also works under a proxy's prefix. */
import { queryString } from "./route.js";
import { askForToken, storedToken } from "./token.js";

/** @typedef {import("./route.js").Query} Query */

/**
 * @typedef {object} Call
 * @property {Query} [query]
 * @property {object} [body]  Makes it a POST.
 * @property {AbortSignal} [signal]
 * @property {boolean} [inBackground]  Never interrupts the user to ask for a token.
 * @property {number} [alsoAccept]  An error status whose body is an answer all the same.
 */

/** The address that scripts use for this server. */
export const serverUrl = new URL(".", location.href).href.replace(/\/$/, "");

/**
 * @param {string} path
 * @param {Call} call
 * @param {string | null} token
 */
async function send(path, { query = {}, body, signal }, token) {
  const headers = new Headers();
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");
  const method = body ? "POST" : "GET";
  try {
    return await fetch(path + queryString(query), { method, headers, body: JSON.stringify(body), signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error(`The server at ${serverUrl} does not answer.`);
  }
}

/**
 * A successful response. Otherwise it throws an Error that gives the server's reason.
 * @param {string} path
 * @param {Call} call
 * @returns {Promise<Response>}
 */
export async function request(path, call = {}) {
  const token = storedToken();
  const response = await send(path, call, token);
  if (response.ok || response.status === call.alsoAccept) return response;

  const problem = await response.json().catch(() => ({}));
  const reason = response.status === 401
    ? `${token ? "That token was refused" : "A token is needed"}. On the server, "kassay token" makes one.`
    : problem.detail ?? `The server answered with status ${response.status}.`;
  const needsToken = response.status === 401 || (response.status === 403 && token !== null);
  if (needsToken && !call.inBackground && (storedToken() !== token || (await askForToken(reason))))
    return request(path, call);
  throw new Error(reason);
}

/**
 * @param {string} path
 * @param {Call} call
 * @returns {Promise<any>}
 */
export async function requestJson(path, call = {}) {
  return (await request(path, call)).json();
}

/**
 * Offers contents to the user as a file.
 * @param {string} name
 * @param {Blob} contents
 */
export function saveFile(name, contents) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(contents);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
