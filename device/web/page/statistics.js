// What each panel's solver leaves, and what its stages take.

import { digits, element, make } from "./dom.js";

/** @typedef {{ label: string, stages: [string, number][], residual?: number, divergence?: number }} Panel */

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
  const key = Object.assign(make("div", ...panel.stages.map(([name, time]) => make("span", `${name} ${time.toFixed(2)}`))), { className: "key" });
  const left = "residual" in panel ? [make("p", `Relative residual ${digits(panel.residual)}, divergence left ${digits(panel.divergence)} /s`)] : [];
  return make("div", make("b", panel.label), ` takes ${total(panel).toFixed(2)} ms`, bar, key, ...left);
}

/** @param {Panel[]} panels */
export function showStatistics(panels) {
  const badge = (/** @type {Panel} */ panel) =>
    make("span", `${panel.label}\n${total(panel).toFixed(1)} ms`, "divergence" in panel ? `, divergence ${digits(panel.divergence)}` : "");
  element("badges", HTMLElement).replaceChildren(...panels.map(badge));
  element("statistics", HTMLElement).replaceChildren(...panels.map(details));
}
