// The benchmark's verdicts and frame budget, as tables.

import { digits, element, make } from "./dom.js";

/**
 * @typedef {object} Summary
 * @property {{ statement: string, verdict: string, figures: Figure[] }[]} verdicts
 * @property {{ solver: string, side: number, seconds: (number | null)[], holds: number | null, notes: string[] }[]} frames
 * @property {[string, (number[] | null)[]][]} largest
 * @property {string} rule
 * @property {boolean} isTrial
 * @typedef {{ measure: string, baseline: string, measured: number | null, unit: string, software_rendered: boolean }} Figure
 */

/**
 * @param {string[]} head
 * @param {(string | Node)[][]} rows
 */
function table(head, rows) {
  const body = rows.map((row) => make("tr", ...row.map((cell) => make("td", cell))));
  return make("table", make("thead", make("tr", ...head.map((name) => make("th", name)))), make("tbody", ...body));
}

/** @param {Summary} summary */
export function showResults({ verdicts, frames, largest, rule, isTrial }) {
  const figure = (/** @type {Figure} */ own) =>
    make("p", `${digits(own.measured)} ${own.unit}: ${own.measure} (${own.baseline}${own.software_rendered ? ", software-rendered" : ""})`);
  element("results", HTMLElement).replaceChildren(
    ...(isTrial ? [make("p", make("b", "A trial, on small grids and a few frames: its figures mean nothing."))] : []),
    make("h2", "The largest grid that fits"),
    table(["Solver × iterations", "30 Hz", "60 Hz"], largest.map(([solver, grids]) => [solver, ...grids.map((grid) => (grid ? `${grid[0]}²` : "none"))])),
    make("p", rule),
    make(
      "details",
      make("summary", "Every grid"),
      table(
        ["Solver", "Grid", "Median / 99% (ms)", "Holds", "Note"],
        frames.map((own) => [
          own.solver,
          `${own.side}²`,
          own.seconds.map((time) => digits(time === null ? null : 1e3 * time)).join(" / "),
          own.holds ? `${own.holds} Hz` : "no",
          own.notes.join("; "),
        ]),
      ),
    ),
    make("h2", "Does the paper hold here?"),
    table(["It says", "Verdict"], verdicts.map((own) => [make("div", own.statement, ...own.figures.map(figure)), make("b", own.verdict)])),
  );
}
