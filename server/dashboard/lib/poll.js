/* Keeping a page fresh. */

/**
 * Resolves after a time, and rejects as soon as the signal aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal?.reason);
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop, { once: true });
    setTimeout(() => {
      signal?.removeEventListener("abort", stop);
      resolve();
    }, milliseconds);
  });
}

/**
 * Calls `refresh` after each pause, until the signal aborts. A hidden tab asks nothing of the server. A refresh
 * that fails leaves the last view in place, and the masthead says when the server is away.
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} refresh
 * @param {AbortSignal} [signal]
 */
export async function poll(milliseconds, refresh, signal) {
  while (await sleep(milliseconds, signal).then(() => true, () => false)) {
    if (!document.hidden) await refresh().catch(() => {});
  }
}
