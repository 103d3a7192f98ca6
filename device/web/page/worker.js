// The benchmark, off the main thread.

import { tick } from "./clock.js";
import load, { Benchmark } from "./eddylab.js";

/**
 * It begins, or measures a batch, or else gives the results.
 * @typedef {{ begin?: { device: string, token: string, isTrial: boolean }, batch?: number }} Request
 */

/** @type {Benchmark} */
let benchmark;
/** @type {WebGLRenderingContext | null} */
let webgl = null;

/** @param {Request} request */
async function answer({ begin, batch }) {
  if (begin) {
    await load();
    benchmark = new Benchmark(begin.device, begin.token, navigator.hardwareConcurrency ?? 1, tick(), begin.isTrial);
    webgl = globalThis.OffscreenCanvas ? new OffscreenCanvas(1, 1).getContext("webgl", { antialias: false }) : null;
    if (webgl) benchmark.attach(webgl, webgl.getParameter(webgl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? webgl.RENDERER));
    return benchmark.batches();
  }
  if (batch === undefined) return { records: benchmark.records(), summary: benchmark.summary() };
  benchmark.measure(batch);
  // Calls on a lost context take no time, which is no measurement.
  if (webgl?.isContextLost()) {
    webgl = null;
    benchmark.detach();
    benchmark.measure(batch);
  }
  return undefined;
}

onmessage = ({ data }) =>
  answer(data).then(
    (value) => postMessage({ answer: value }),
    (cause) => postMessage({ error: String(cause) }),
  );
