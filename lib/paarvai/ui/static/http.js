// JSON requests to the server, and the loop that keeps fetched data up to date.

const UNREACHABLE_MESSAGE = "The server does not answer.";

/** A failed request. `status` is the HTTP status of Paarvai's error reply, or 0 if there was no such reply. */
export class RequestError extends Error {
  constructor(message = UNREACHABLE_MESSAGE, status = 0) {
    super(message);
    this.status = status;
  }
}

/**
 * Return the parsed reply, or null for HTTP 204. Every failure is thrown as a RequestError.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function fetchJson(url, options = {}) {
  let response;
  let reply;
  try {
    response = await fetch(url, { cache: "no-store", ...options });
    reply = response.status === 204 ? null : await response.json();
  } catch {
    throw new RequestError();
  }
  if (response.ok) return reply;
  throw typeof reply?.error === "string" ? new RequestError(reply.error, response.status) : new RequestError();
}

/**
 * @param {string} url
 * @param {unknown} [body]
 */
export function postJson(url, body = null) {
  return fetchJson(url, { method: "POST", body: JSON.stringify(body) });
}

/** Runs one load at a time. All calls of `refresh` during a load are served by one more load. */
export class CoalescingLoader {
  isLoading = false;
  /** Whether `refresh` was called after the current load began. */
  isStale = false;
  /** @type {RequestError | null} The failure of the latest load. */
  error = null;
  #load;
  #onSettled;
  #completion = Promise.resolve();

  /**
   * @param {() => Promise<unknown>} load Fetches and stores the data. It may throw a RequestError.
   * @param {() => void} [onSettled] Called after each load, successful or not.
   */
  constructor(load, onSettled = () => {}) {
    this.#load = load;
    this.#onSettled = onSettled;
  }

  /** Resolve once a load that began after this call has ended. */
  refresh() {
    this.isStale = true;
    if (!this.isLoading) this.#completion = this.#loadUntilCurrent();
    return this.#completion;
  }

  /**
   * Refresh every `intervalMs` while the tab is visible and no load is running, until `signal` aborts.
   * @param {number} intervalMs
   * @param {AbortSignal} signal
   */
  poll(intervalMs, signal) {
    const timer = setInterval(() => document.hidden || this.isLoading || this.refresh(), intervalMs);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  async #loadUntilCurrent() {
    this.isLoading = true;
    this.isStale = false;
    try {
      await this.#load();
      this.error = null;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.error = error;
    } finally {
      this.isLoading = false;
    }
    const nextLoad = this.isStale && this.refresh();
    this.#onSettled();
    await nextLoad;
  }
}
