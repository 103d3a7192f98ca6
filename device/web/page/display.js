// The canvas: WebGL through the paper's renderer, or else the same pixels copied to a 2D canvas.

import { say } from "./dom.js";
import { Display } from "./eddylab.js";

/** @typedef {import("./eddylab.js").Playground} Playground */

/** Smoke is soft, so more pixels than this for each of the page's would only cost time. */
const FINEST = 2;

/**
 * Returns a function that draws a view of a scene on the CPU.
 * @param {HTMLCanvasElement} canvas
 * @returns {import("./player.js").Device["draw"]}
 */
export function openDisplay(canvas) {
  const fit = () => {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * Math.min(devicePixelRatio, FINEST)) || 1);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  };
  const webgl = canvas.getContext("webgl", { alpha: false, antialias: false, depth: false });
  if (webgl) {
    let display = new Display(webgl);
    canvas.addEventListener("webglcontextlost", (event) => {
      // Without this the browser would never give it back.
      event.preventDefault();
      say("the browser has taken the graphics away. The smoke goes on, and shows again when it gives them back.");
    });
    canvas.addEventListener("webglcontextrestored", () => {
      display = new Display(webgl);
      say("");
    });
    return (scene, view) => {
      fit();
      if (!webgl.isContextLost()) /** @type {Playground} */ (scene).draw(display, canvas.width, canvas.height, view);
    };
  }
  say("this browser has no WebGL, so the page draws without it, and cannot measure the render pass.");
  const [context, cells] = [canvas.getContext("2d"), document.createElement("canvas")];
  return (scene, view, panels) => {
    fit();
    const [columns, rows] = canvas.width > canvas.height ? [panels, 1] : [1, panels];
    const [width, height] = [canvas.width / columns, canvas.height / rows];
    for (let panel = 0; panel < panels; panel++) {
      const pixels = new Uint8ClampedArray(/** @type {Playground} */ (scene).pixels(panel, view));
      const side = Math.sqrt(pixels.length / 4);
      Object.assign(cells, { width: side, height: side }).getContext("2d")?.putImageData(new ImageData(pixels, side), 0, 0);
      context?.drawImage(cells, (panel % columns) * width, (panel % rows) * height, width, height);
    }
  };
}
