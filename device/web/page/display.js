// The canvas: WebGL through the paper's renderer, or else the same pixels copied to a 2D canvas.

import { say } from "./dom.js";

/** Smoke is soft, so more pixels than this for each of the page's would only cost time. */
const FINEST = 2;

/**
 * Returns a function that draws a view of some panels.
 * @param {HTMLCanvasElement} canvas
 * @param {import("./eddylab.js").Playground} playground
 * @returns {(view: string, panels: number) => void}
 */
export function openDisplay(canvas, playground) {
  const fit = () => {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * Math.min(devicePixelRatio, FINEST)) || 1);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  };
  const webgl = canvas.getContext("webgl", { alpha: false, antialias: false, depth: false });
  if (webgl) {
    playground.attach(webgl);
    canvas.addEventListener("webglcontextlost", (event) => {
      // Without this the browser would never give it back.
      event.preventDefault();
      say("the browser has taken the graphics away. The smoke goes on, and shows again when it gives them back.");
    });
    canvas.addEventListener("webglcontextrestored", () => {
      playground.attach(webgl);
      say("");
    });
    return (view) => {
      fit();
      if (!webgl.isContextLost()) playground.draw(canvas.width, canvas.height, view);
    };
  }
  say("this browser has no WebGL, so the page draws without it, and cannot measure the render pass.");
  const [context, cells] = [canvas.getContext("2d"), document.createElement("canvas")];
  return (view, panels) => {
    fit();
    const [columns, rows] = canvas.width > canvas.height ? [panels, 1] : [1, panels];
    const [width, height] = [canvas.width / columns, canvas.height / rows];
    for (let panel = 0; panel < panels; panel++) {
      const pixels = new Uint8ClampedArray(playground.pixels(panel, view));
      const side = Math.sqrt(pixels.length / 4);
      Object.assign(cells, { width: side, height: side }).getContext("2d")?.putImageData(new ImageData(pixels, side), 0, 0);
      context?.drawImage(cells, (panel % columns) * width, (panel % rows) * height, width, height);
    }
  };
}
