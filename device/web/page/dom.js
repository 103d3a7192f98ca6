// The few things that every part of the page does to the document.

/**
 * The element with an id, which the page is known to have.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * A new element. Text stays text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {string[]} head
 * @param {(string | Node)[][]} rows
 */
export function table(head, rows) {
  const body = rows.map((row) => make("tr", ...row.map((cell) => make("td", cell))));
  return make("table", make("thead", make("tr", ...head.map((name) => make("th", name)))), make("tbody", ...body));
}

/** @param {unknown} what Text, or whatever was thrown. */
export const text = (what) => (what instanceof Error ? what.message : String(what)).replaceAll("`", "");

let timer = 0;

/**
 * Shows a message over the scene, for some seconds.
 * @param {unknown} what
 */
export function say(what, seconds = 7) {
  const [message, words] = [element("message", HTMLElement), text(what)];
  message.textContent = words.charAt(0).toUpperCase() + words.slice(1);
  clearTimeout(timer);
  if (seconds < Infinity) timer = setTimeout(() => (message.textContent = ""), 1000 * seconds);
}

/**
 * Hands the user a file.
 * @param {string} name
 * @param {BlobPart} contents
 */
export function download(name, contents) {
  const link = make("a");
  link.href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * A number to three digits.
 * @param {number | null | undefined} value
 */
export function digits(value) {
  if (value === null || value === undefined) return "–";
  if (value !== 0 && (Math.abs(value) < 0.01 || Math.abs(value) >= 1e5)) return value.toExponential(1);
  return Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(Math.abs(value) < 1 ? 2 : 3);
}
