// The WebAssembly modules. Those for the benchmarks and the GPU are fetched only when they are asked for.

import * as cpu from "./eddylab.js";

/** @typedef {typeof import("./eddylab_gpu.js")} Gpu */

/** A module with one vector instruction. */
const SIMD = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11);

/** @param {string} what */
const undelivered = (what) => (/** @type {unknown} */ cause) => {
  throw new Error(`${what} did not download. Check the connection, and reload.`, { cause });
};

export async function loadCpu() {
  if (!globalThis.WebAssembly?.validate(SIMD)) throw new Error("this browser is too old: the page needs Safari 16.4, Chrome 108 or Firefox 121.");
  await cpu.default().catch(undelivered("the page's code"));
  return cpu;
}

export const loadLab = () => import("./eddylab_lab.js").then((own) => own.default().then(() => own)).catch(undelivered("the benchmark's code"));

/**
 * The module, with its device open. If there is none, the error says why.
 * @returns {Promise<{ module: Gpu, label: string }>}
 */
export async function loadGpu() {
  if (!isSecureContext) throw new Error("WebGPU needs a page that comes over HTTPS, or from localhost");
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error(navigator.gpu ? "this browser offers no WebGPU adapter" : "this browser has no WebGPU");
  const { vendor, architecture, description, isFallbackAdapter } = adapter.info ?? {};
  const name = description || `${vendor ?? ""} ${architecture ?? ""}`.trim() || "an unnamed adapter";
  const isSoftware = isFallbackAdapter || /swiftshader|llvmpipe|software|basic render/i.test(name);
  const module = await import("./eddylab_gpu.js").then((own) => own.default().then(() => own)).catch(undelivered("the GPU's code"));
  await module.open(name, isSoftware);
  return { module, label: isSoftware ? "GPU in software" : "GPU" };
}
