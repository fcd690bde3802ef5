// Two stacked images. A slider sets the opacity of the upper one, without a rerun.

/** @import { MountArguments } from "./types.js" */

import { queryElement } from "./dom.js";

/** @param {MountArguments<{under: string, over: string, height: string}>} component */
export function mount({ parentElement, data }) {
  const [lowerImage, upperImage] = parentElement.querySelectorAll("img");
  const slider = queryElement(parentElement, "input", HTMLInputElement);
  const applyOpacity = () => upperImage.style.setProperty("opacity", slider.value);
  queryElement(parentElement, ".blend").style.setProperty("--height", data.height);
  lowerImage.src = data.under;
  upperImage.src = data.over;
  slider.oninput = applyOpacity;
  applyOpacity();
}
