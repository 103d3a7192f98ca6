// The benchmarks and the export, off the main thread.

import { tick } from "./clock.js";
import { text } from "./dom.js";
import { loadGpu, loadLab } from "./modules.js";
import { EXPERIMENTS } from "./words.js";

/**
 * @typedef {{ device: string, token: string, isTrial: boolean }} Machine
 * @typedef {{ scene: string, side: number, budget: number }} Goal
 * @typedef {Goal & { solver: string, iterations: number, precision: string, language: string }} Shaders
 * @typedef {{ kind: "claims", machine: Machine } | { kind: "budget", machine: Machine, goal: Goal } | { kind: "export", shaders: Shaders }} Request
 * @typedef {{ share: number, doing: string, waits?: boolean }} Progress
 */

/** @type {(wasHidden: boolean) => void} */
let resume;

/**
 * Reports progress, waits until the page is in view, and says whether it has been hidden since the last call.
 * @param {Progress} progress
 * @returns {Promise<boolean>}
 */
function between(progress) {
  postMessage({ progress });
  return new Promise((resolve) => (resume = resolve));
}

/** @param {Machine} machine */
async function begin({ device, token }) {
  const cpu = await loadLab();
  return { cpu, provenance: cpu.provenance(device, token, navigator.hardwareConcurrency ?? 1, tick()) };
}

/** @param {Machine} machine */
async function testClaims(machine) {
  const { cpu, provenance } = await begin(machine);
  const benchmark = new cpu.Benchmark(provenance, machine.isTrial);
  let webgl = globalThis.OffscreenCanvas ? new OffscreenCanvas(1, 1).getContext("webgl", { antialias: false }) : null;
  if (webgl) benchmark.attach(webgl, webgl.getParameter(webgl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? webgl.RENDERER));
  const batches = benchmark.batches();
  const progress = (/** @type {number} */ batch) => ({ share: batch / batches.length, doing: EXPERIMENTS[batches[batch]] ?? "Finishing" });
  await between(progress(0));
  for (let batch = 0; batch < batches.length; ) {
    benchmark.measure(batch);
    // Calls on a lost context take no time, which is no measurement.
    if (webgl?.isContextLost()) {
      webgl = null;
      benchmark.detach();
    } else if (!(await between(progress(batch + 1)))) batch++;
  }
  return { records: benchmark.records(), summary: JSON.parse(benchmark.summary()) };
}

/**
 * @param {Machine} machine
 * @param {Goal} goal
 */
async function fitBudget(machine, goal) {
  const { cpu, provenance } = await begin(machine);
  /** @type {string | undefined} */
  let noGpu;
  const gpu = await loadGpu().catch((cause) => void (noGpu = text(cause)));
  const devices = [{ module: cpu, label: "CPU" }, ...(gpu ? [gpu] : [])];
  const all = devices.flatMap((device) => ["f32", "f16"].map((precision) => ({ ...device, precision })));
  /** @type {(import("./results.js").Search & { records?: string, cases: number })[]} */
  const searches = [];
  for (const [done, { module, label, precision }] of all.entries()) {
    const doing = `Trying solvers on the ${label}, with ${precision === "f32" ? 32 : 16}-bit numbers`;
    const watcher = {
      between: (/** @type {number} */ share, /** @type {boolean} */ waits) => between({ share: (done + share) / all.length, doing: waits ? "Waiting for the device to cool" : doing, waits }),
    };
    const first = searches.reduce((sum, { cases }) => sum + cases, 0);
    const request = { ...goal, provenance: JSON.parse(provenance), precision, first_place: first, is_trial: machine.isTrial };
    await watcher.between(0, false);
    try {
      searches.push({ ...JSON.parse(await module.search(JSON.stringify(request), watcher)), precision });
    } catch (cause) {
      if (module === cpu) throw cause;
      noGpu = text(cause);
      break;
    }
  }
  const bestOf = (/** @type {typeof searches} */ some) => {
    const fitting = some.filter(({ winner }) => winner);
    return searches.indexOf(fitting[cpu.best(JSON.stringify(fitting.map(({ winner }) => winner))) ?? -1]);
  };
  const [records, best, bestOnGpu] = [searches.map((own) => own.records).join(""), bestOf(searches), bestOf(searches.filter(({ adapter }) => adapter))];
  searches.forEach((own) => delete own.records);
  return { records, summary: { goal, searches, best, bestOnGpu, noGpu, isTrial: machine.isTrial } };
}

/** @param {Request} request */
async function answer(request) {
  if (request.kind === "claims") return testClaims(request.machine);
  if (request.kind === "budget") return fitBudget(request.machine, request.goal);
  const { solver, iterations, precision, scene, side, language } = request.shaders;
  return (await loadGpu()).module.shaders(solver, iterations, precision === "f16", scene, side, language);
}

onmessage = ({ data }) =>
  data.request
    ? answer(data.request).then(
        (value) => postMessage({ answer: value }),
        (cause) => postMessage({ error: text(cause) }),
      )
    : resume(data.wasHidden);
