// The benchmark's verdicts and frame budget, as tables.

import { digits, make, table } from "./dom.js";
import { explainSolver, explainVerdict } from "./words.js";

/**
 * @typedef {object} Summary
 * @property {{ statement: string, verdict: string, figures: Figure[] }[]} verdicts
 * @property {{ solver: string, side: number, seconds: (number | null)[], holds: number | null, notes: string[] }[]} frames
 * @property {[string, (number[] | null)[]][]} largest
 * @property {string} rule
 * @property {boolean} isTrial
 * @typedef {{ measure: string, baseline: string, measured: number | null, unit: string, software_rendered: boolean }} Figure
 */

/** @param {Summary} summary */
export function describeClaims({ verdicts, frames, largest, rule, isTrial }) {
  const figure = (/** @type {Figure} */ own) =>
    make("p", `${digits(own.measured)} ${own.unit}: ${own.measure} (${own.baseline}${own.software_rendered ? ", software-rendered" : ""})`);
  const judged = (/** @type {string} */ verdict) => [make("b", `${verdict[0].toUpperCase()}${verdict.slice(1)}.`), make("p", explainVerdict(verdict))];
  const claim = (/** @type {Summary["verdicts"][0]} */ { statement, verdict, figures }) =>
    make("details", make("summary", `${statement}. `, ...(isTrial ? [] : judged(verdict))), ...figures.map(figure));
  const solver = (/** @type {string} */ name) => make("div", name, make("p", explainSolver(name.split(" ")[0])));
  return [
    make("p", "The paper's method is Gauss-Seidel, starting from the last pressure, carried along by the flow. Tap a claim for its figures."),
    ...verdicts.map(claim),
    make("h3", "The largest grid that runs in real time"),
    table(["Solver × iterations", "30 Hz", "60 Hz"], largest.map(([name, grids]) => [solver(name), ...grids.map((grid) => (grid ? `${grid[0]}²` : "none"))])),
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
  ];
}
