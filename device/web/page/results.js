// The benchmark's verdicts and frame budget, as tables.

import { digits, element, make } from "./dom.js";

/**
 * @typedef {object} Summary
 * @property {{ statement: string, verdict: string, figures: Figure[] }[]} verdicts
 * @property {{ solver: string, side: number, seconds: number[], holds: number | null }[]} frames
 * @property {[string, (number[] | null)[]][]} largest
 * @property {{ renderer: string, software: boolean } | null} graphics
 * @property {string | null} undrawn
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
export function showResults({ verdicts, frames, largest, graphics, undrawn }) {
  const software = graphics?.software ? ", which is software-rendered and says nothing of a GPU" : "";
  const drawing = undrawn ? `Drawing is not counted: it ${undrawn}.` : `It counts upload and draw at 1080 by 1920, on ${graphics?.renderer}${software}.`;
  const figure = (/** @type {Figure} */ own) =>
    make("p", `${digits(own.measured)} ${own.unit}: ${own.measure} (${own.baseline}${own.software_rendered ? ", software-rendered" : ""})`);
  element("results", HTMLElement).replaceChildren(
    make("h2", "The largest grid that fits"),
    table(["Solver × iterations", "30 Hz", "60 Hz"], largest.map(([solver, grids]) => [solver, ...grids.map((grid) => (grid ? `${grid[0]}²` : "none"))])),
    make("p", `A grid fits if its 99th-percentile frame does. ${drawing}`),
    make(
      "details",
      make("summary", "Every grid"),
      table(
        ["Solver", "Grid", "Median / 99% (ms)", "Holds"],
        frames.map((own) => [own.solver, `${own.side}²`, own.seconds.map((time) => digits(1e3 * time)).join(" / "), own.holds ? `${own.holds} Hz` : "no"]),
      ),
    ),
    make("h2", "Does the paper hold here?"),
    table(["It says", "Verdict"], verdicts.map((own) => [make("div", own.statement, ...own.figures.map(figure)), make("b", own.verdict)])),
  );
}
