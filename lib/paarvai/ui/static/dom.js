// DOM construction. Elements are built from nodes, never from markup, so that users' text stays text.

/** @typedef {Node | string | number | false | null | undefined} Child Falsy children are skipped. */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child instanceof Node ? child : String(child));
  return element;
}

/**
 * Create a button that does not take the keyboard focus when clicked.
 * @param {Partial<HTMLButtonElement>} properties
 * @param {...Child} children
 */
export function createButton(properties, ...children) {
  const onmousedown = (/** @type {Event} */ event) => event.preventDefault();
  return createElement("button", { type: "button", onmousedown, ...properties }, ...children);
}

/** @param {string} pathData An SVG path in a 24 × 24 view box. */
export function createIcon(pathData) {
  const svg = document.createElementNS(SVG_NAMESPACE, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.appendChild(document.createElementNS(SVG_NAMESPACE, "path")).setAttribute("d", pathData);
  return svg;
}

/**
 * Return the first match of `selector`, or throw if there is none of class `type`.
 * @template {Element} [Type=HTMLElement]
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Type} [type] Defaults to HTMLElement.
 * @returns {Type}
 */
export function queryElement(root, selector, type) {
  const element = root.querySelector(selector);
  const expectedType = type ?? HTMLElement;
  if (!(element instanceof expectedType)) throw new Error(`no ${expectedType.name} matches "${selector}"`);
  return /** @type {Type} */ (element);
}

/**
 * Set the text only if it differs, so that a screen reader does not repeat a live region.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
