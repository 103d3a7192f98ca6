// The paper's method beside its baseline, compared as the user stirs both.

import { digits, element, make } from "./dom.js";

/** @typedef {import("./settings.js").Values} Values */

const SOLVERS = { split: "on", method: "gauss-seidel", guess: "advected", cap: "20", method2: "jacobi", guess2: "zero", cap2: "80" };
/** On the paper's grid. */
export const PAPER = { ...SOLVERS, scene: "smoke", tool: "smoke", device: "cpu", advection: "own", grid: "64" };
const SIDES = ["The paper's", "Jacobi"];

/**
 * A bar for each side, on one scale.
 * @param {string} title
 * @param {number[]} values
 * @param {string} unit
 */
function bars(title, values, unit) {
  const row = (/** @type {number} */ value, /** @type {number} */ side) => {
    const bar = make("i");
    bar.style.width = `${(100 * value) / Math.max(...values) || 0}%`;
    return Object.assign(make("div", make("span", SIDES[side]), make("div", bar), make("span", `${digits(value)} ${unit}`)), { className: `side-${side}` });
  };
  return make("div", make("b", title), ...values.map(row));
}

export class Claim {
  #box = element("claim", HTMLElement);
  #comparison = element("comparison", HTMLElement);
  /** For each sample so far, each side's time and the divergence that it left. @type {{ time: number, left: number }[][]} */
  #samples = [];

  /**
   * Shows the claim while the settings are its two solvers.
   * @param {Values} values
   * @param {boolean} isNew The scene has started again.
   */
  follow(values, isNew) {
    const isShown = values.scene !== "snow" && Object.entries(SOLVERS).every(([key, value]) => values[/** @type {keyof Values} */ (key)] === value);
    if (isNew || !isShown) {
      this.#samples = [];
      this.#comparison.replaceChildren();
    }
    this.#box.hidden = !isShown;
    document.body.toggleAttribute("data-claim", isShown);
  }

  /** @param {import("./statistics.js").Panel[]} panels */
  add(panels) {
    if (this.#box.hidden) return;
    const solve = (/** @type {[string, number][]} */ stages) => stages.reduce((sum, [name, time]) => sum + (["guess", "solve"].includes(name) ? time : 0), 0);
    const now = panels.map(({ stages, divergence = 0 }) => ({ time: solve(stages), left: divergence }));
    this.#samples.push(now);
    const [times, lefts] = /** @type {const} */ (["time", "left"]).map((key) =>
      [0, 1].map((side) => this.#samples.reduce((sum, sample) => sum + sample[side][key], 0) / this.#samples.length),
    );
    const ratios = times[1] > 0 && lefts[1] > 0 ? `So far the paper's takes ${digits(times[0] / times[1])}× the time, and leaves ${digits(lefts[0] / lefts[1])}× the error. ` : "";
    const ahead = now[0].left === now[1].left ? "" : `Right now ${now[0].left < now[1].left ? "the paper's" : "Jacobi"} leaves less.`;
    this.#comparison.replaceChildren(bars("Mean solve time", times, "ms"), bars("Error now (divergence)", now.map(({ left }) => left), "/s"), make("p", ratios + ahead));
  }
}
