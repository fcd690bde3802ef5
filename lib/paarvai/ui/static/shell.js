// Mounted on every page. It delivers the actions that closed tabs left in the outbox, and shows rejected ones.

/** @import { ServerDescription } from "./outbox-transfer.js" */
/** @import { MountArguments } from "./types.js" */

import { showBanner } from "./banner.js";
import { getOutbox } from "./outbox.js";
import { startOutboxTransfer } from "./outbox-transfer.js";

/** @type {Set<string>} */
const startedWorkspaceIds = new Set();

/** Streamlit's "Connection error" dialog would intercept the next stroke. `page.css` shows a banner instead. */
function closeConnectionDialog() {
  if (document.querySelector("[data-test-connection-state=CONNECTED]")) return;
  const dialog = document.querySelector("[data-testid=stDialog]");
  const closeButton = dialog?.textContent.includes("Connection error") && dialog.querySelector("[aria-label=Close]");
  if (closeButton instanceof HTMLElement) closeButton.click();
}

new MutationObserver(closeConnectionDialog).observe(document.body, { childList: true, subtree: true });

/** @param {MountArguments<ServerDescription>} component */
export function mount({ data }) {
  if (startedWorkspaceIds.has(data.workspace)) return;
  startedWorkspaceIds.add(data.workspace);
  const outbox = getOutbox(data.workspace);
  // Any tab may deliver an action, so a rejection is shown in all of them.
  const rejections = new BroadcastChannel(`paarvai:${data.workspace}:rejections`);
  rejections.onmessage = (event) => showBanner(event.data);
  outbox.subscribe(({ rejection }) => {
    if (!rejection) return;
    showBanner(`Not saved: ${rejection}`);
    rejections.postMessage(`Not saved: ${rejection}`);
  });
  startOutboxTransfer(outbox, data);
}
