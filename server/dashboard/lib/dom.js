/* Building the DOM. A string only ever becomes a text node, so a record's text cannot turn into markup. */

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content  Null, undefined and false are left out. */

/**
 * An attribute named "onNAME" is an event listener, and one named "--NAME" a CSS variable.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes
 */

/**
 * @param {Element | DocumentFragment} parent
 * @param {Content[]} children
 */
function append(parent, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(parent, child);
    else if (child instanceof Node) parent.append(child);
    else if (child !== null && child !== undefined && child !== false) parent.append(String(child));
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Content} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {...Content} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  append(fragment, children);
  element.replaceChildren(fragment);
}

/**
 * An element of index.html.
 * @param {string} id
 */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element;
}

/**
 * Fills the elements under `root` that are marked data-slot="NAME".
 * @param {Element} root
 * @param {Record<string, Content>} slots
 */
export function fillSlots(root, slots) {
  for (const [name, content] of Object.entries(slots))
    root.querySelectorAll(`[data-slot="${name}"]`).forEach((slot) => fill(slot, content));
}

/**
 * A copy of a <template> of index.html.
 * @param {string} id
 * @param {Record<string, Content>} slots
 */
export function fromTemplate(id, slots = {}) {
  const { content } = /** @type {HTMLTemplateElement} */ (byId(id));
  const copy = /** @type {HTMLElement} */ (document.importNode(content.children[0], true));
  fillSlots(copy, slots);
  return copy;
}
