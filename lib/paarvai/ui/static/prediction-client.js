// Fetches a model's prediction for the current labels. The canvas refreshes it after each save.

/** @import { Prediction } from "./types.js" */

import { CoalescingLoader, fetchJson } from "./http.js";

const PARTIAL_RETRY_DELAY_MS = 150;

export class PredictionClient extends CoalescingLoader {
  /** @type {Prediction} `revision` is that of the labels which it reflects, or -1 before the first reply. */
  result = { revision: -1, model: "", note: "", suggestions: [], overlays: {} };

  /**
   * @param {string} url
   * @param {() => void} onSettled
   * @param {() => boolean} isInUse Whether the canvas still shows this prediction, so that it is worth completing.
   */
  constructor(url, onSettled, isInUse) {
    super(async () => {
      this.result = { ...this.result, ...(await fetchJson(url)) };
      if (this.result.is_partial)
        setTimeout(() => isInUse() && !this.isLoading && this.refresh(), PARTIAL_RETRY_DELAY_MS);
    }, onSettled);
  }

  get isPartial() {
    return Boolean(this.result.is_partial) && !this.error;
  }

  get isUnreachable() {
    return this.error?.status === 0;
  }

  get note() {
    if (this.isUnreachable) return "No suggestions while the server is away.";
    return this.error?.message ?? this.result.note;
  }
}
