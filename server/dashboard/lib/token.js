/* The bearer token: where it is kept, and asking for one. */
import { byId } from "./dom.js";

const KEY = "kassay-token";

/** @type {Promise<boolean> | null} */
let openQuestion = null;

export function storedToken() {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** @param {string} reason */
async function ask(reason) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("token-dialog"));
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  const remember = /** @type {HTMLInputElement} */ (byId("token-remember"));
  byId("token-reason").textContent = reason;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));

  const token = field.value.trim();
  field.value = "";
  if (dialog.returnValue !== "use") return false;
  sessionStorage.setItem(KEY, token);
  if (remember.checked) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
  return true;
}

/**
 * Whether the user gave a token. Requests that are refused together share one dialog.
 * @param {string} reason
 */
export function askForToken(reason) {
  openQuestion = openQuestion ?? ask(reason).finally(() => (openQuestion = null));
  return openQuestion;
}
