// Making elements. Strings only ever become text nodes or attributes, never markup: the page's
// Content-Security-Policy refuses the calls that would parse one.

/**
 * @typedef {Node | string | false | undefined} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));

/** @param {Child[]} children */
const faint = (...children) => html('span', {class: 'faint'}, ...children);

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(3)}%`;

/** @param {string[]} heads @param {string[][]} rows */
function table(heads, rows) {
  /** @param {'th' | 'td'} tag @param {string[]} cells */
  const row = (tag, cells) => html('tr', {}, ...cells.map((cell) => html(tag, {}, cell)));
  return fill(
    html('table', {}, row('th', heads)),
    {},
    rows.map((cells) => row('td', cells)),
  );
}

/** @param {Site} site */
function tagOf(site) {
  const change = site.verdict === 'fixed' ? '' : (site.finding?.change ?? '');
  return html('span', {class: `tag ${site.verdict} ${change}`}, `${change} ${site.verdict}`.trim());
}
