// A message at the top of the window. It stays until it is dismissed or replaced, also across pages.

import { createButton, createElement } from "./dom.js";

/** @param {string} message */
export function showBanner(message) {
  document.querySelector(".paarvai-banner")?.remove();
  const banner = createElement("div", { className: "paarvai-banner", role: "alert" }, message);
  banner.append(createButton({ ariaLabel: "Close this message", onclick: () => banner.remove() }, "×"));
  document.body.append(banner);
}
