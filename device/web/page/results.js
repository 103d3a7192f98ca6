// A finished benchmark, on the whole screen.

import { describeBudget } from "./budget.js";
import { download, element, make } from "./dom.js";
import { describeClaims } from "./verdicts.js";

/**
 * @typedef {{ backend: string, cap: number, median: number, p99: number, divergence: number | null }} Score
 * @typedef {object} Search Of one device and precision.
 * @property {string} precision
 * @property {Score | null} winner
 * @property {Score | null} recipe
 * @property {{ name: string, software: boolean, timestamps: boolean, native_f16: boolean } | null} adapter
 * @property {number} clock_step
 * @property {number | null} slowdown The worst, if it was throttled.
 * @typedef {object} Result
 * @property {1} version
 * @property {"budget" | "claims"} kind
 * @property {number} finished
 * @property {string} device
 * @property {number} discarded
 * @property {string} records
 * @property {any} summary
 */

export const TITLES = { budget: "What fits my budget?", claims: "Does the paper hold here?" };

/** @param {Result} result */
export const when = ({ finished }) => new Date(finished).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** The address says which result is open, so that a reload shows it again. @param {string} hash */
const mark = (hash) => history.replaceState(null, "", Object.assign(new URL(location.href), { hash }));

/** @param {Result} result */
export function showResult(result) {
  const [{ kind, device, discarded, records, summary }, dialog] = [result, element("result", HTMLDialogElement)];
  const again = discarded > 0 ? ` ${discarded} of its parts ran while the tab was hidden, and were measured again.` : "";
  element("title", HTMLElement).textContent = TITLES[kind];
  element("results", HTMLElement).replaceChildren(
    ...(summary.isTrial ? [make("p", make("b", "A trial, of a few frames: its figures mean nothing."))] : []),
    ...(kind === "budget" ? describeBudget(summary) : describeClaims(summary)),
    make("p", `Measured in ${device}, ${when(result)}.${again}`),
  );
  element("save", HTMLElement).onclick = () => download("records.jsonl", records);
  element("close", HTMLElement).onclick = () => dialog.close();
  dialog.onclose = () => mark("");
  mark(kind);
  dialog.showModal();
  dialog.scrollTop = 0;
}
