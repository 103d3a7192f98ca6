// What each panel's solver leaves, and what its stages take.

import { tick } from "./clock.js";
import { digits, element, make } from "./dom.js";

/** @typedef {{ label: string, stages: [string, number][], residual?: number, divergence?: number }} Panel */

/** The clock's step, in milliseconds. */
const STEP = 1e3 * tick();
/** The frames over which times are averaged. A coarse clock needs more, for its errors to cancel. */
export const TALLY = STEP > 0.5 ? 60 : 15;

/** @param {Panel} panel */
const total = ({ stages }) => stages.reduce((sum, [, time]) => sum + time, 0);

/**
 * @param {Panel[]} panels
 * @param {string} device
 * @param {number} count The frames that have been timed.
 */
export function showStatistics(panels, device, count) {
  const least = Math.max(STEP / Math.min(count || 1, TALLY), 0.01);
  // A mean that no tick of the clock fell into is not zero, but unknown.
  const milliseconds = (/** @type {number} */ time) => (time < least ? `<${(Math.ceil(100 * least) / 100).toFixed(2)}` : time.toFixed(2));
  const took = (/** @type {Panel} */ panel) => (panel.stages.length > 0 ? `${milliseconds(total(panel))} ms on the ${device}` : "not run yet");
  const badge = (/** @type {Panel} */ panel) =>
    make("span", `${panel.label}\n${took(panel)}`, "divergence" in panel && panel.stages.length > 0 ? `, divergence ${digits(panel.divergence)}` : "");
  const details = (/** @type {Panel} */ panel) => {
    const share = (/** @type {[string, number]} */ [, time]) => {
      const part = make("span");
      part.style.width = `${(100 * time) / Math.max(...panels.map(total)) || 0}%`;
      return part;
    };
    const bar = Object.assign(make("div", ...panel.stages.map(share)), { className: "bar" });
    const key = Object.assign(make("div", ...panel.stages.map(([name, time]) => make("span", `${name} ${milliseconds(time)}`))), { className: "key" });
    const left = "residual" in panel ? [make("p", `Relative residual ${digits(panel.residual)}, divergence left ${digits(panel.divergence)} /s`)] : [];
    return make("div", make("b", panel.label), `: ${took(panel)}`, bar, key, ...left);
  };
  const clock = device === "CPU" ? `Means of up to ${TALLY} frames, by a clock that ticks every ${digits(STEP)} ms.` : "One frame is timed each second.";
  element("badges", HTMLElement).replaceChildren(...panels.map(badge));
  element("statistics", HTMLElement).replaceChildren(...panels.map(details), make("p", clock));
}
