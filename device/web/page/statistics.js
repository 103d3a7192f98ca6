// What each panel's solver leaves, and what its stages take.

import { tick } from "./clock.js";
import { digits, element, make } from "./dom.js";

/** @typedef {{ label: string, stages: [string, number][], residual?: number, divergence?: number }} Panel */

/** The clock's step, in milliseconds. */
const STEP = 1e3 * tick();
/** The frames over which times are averaged. A coarse clock needs more, for its errors to cancel. */
export const TALLY = STEP > 0.5 ? 60 : 15;

/** The frames behind the times on show. The first are shown after only one. */
let frames = 1;

/**
 * A mean that no tick of the clock fell into is not zero, but unknown.
 * @param {number} time In milliseconds.
 */
function milliseconds(time) {
  const least = Math.max(STEP / frames, 0.01);
  return time < least ? `<${(Math.ceil(100 * least) / 100).toFixed(2)}` : time.toFixed(2);
}

/** @param {Panel} panel */
const total = ({ stages }) => stages.reduce((sum, [, time]) => sum + time, 0);

/** @param {Panel} panel */
function details(panel) {
  const share = (/** @type {[string, number]} */ [, time]) => {
    const part = make("span");
    part.style.flexGrow = String(time / total(panel) || 0);
    return part;
  };
  const bar = Object.assign(make("div", ...panel.stages.map(share)), { className: "bar" });
  const key = Object.assign(make("div", ...panel.stages.map(([name, time]) => make("span", `${name} ${milliseconds(time)}`))), { className: "key" });
  const left = "residual" in panel ? [make("p", `Relative residual ${digits(panel.residual)}, divergence left ${digits(panel.divergence)} /s`)] : [];
  return make("div", make("b", panel.label), ` takes ${milliseconds(total(panel))} ms`, bar, key, ...left);
}

/**
 * @param {Panel[]} panels
 * @param {number} count The frames so far.
 */
export function showStatistics(panels, count) {
  frames = Math.min(count, TALLY);
  const badge = (/** @type {Panel} */ panel) =>
    make("span", `${panel.label}\n${milliseconds(total(panel))} ms`, "divergence" in panel ? `, divergence ${digits(panel.divergence)}` : "");
  element("badges", HTMLElement).replaceChildren(...panels.map(badge));
  element("statistics", HTMLElement).replaceChildren(...panels.map(details), make("p", `Means of up to ${TALLY} frames, by a clock that ticks every ${digits(STEP)} ms.`));
}
