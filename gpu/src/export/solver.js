// Runs an exported pressure solver with WebGPU. It needs only the files beside it.

/**
 * @typedef {{ kernel: string, groups: number, ranges: [string, number, number][] }} Dispatch
 * @typedef {object} Manifest
 * @property {Record<string, { bytes: number, file: string | null }>} buffers
 * @property {Record<string, { file: string, entry: string, bindings: ("uniform" | "read" | "read-write")[] }>} kernels
 * @property {Dispatch[][]} solves
 * @property {number} repeat_from
 * @property {boolean} needs_f16
 * @property {{ solves: number, tolerance: number, rhs: string, pressure: string, velocity?: string }} test
 */

const TYPES = /** @type {const} */ ({ uniform: "uniform", read: "read-only-storage", "read-write": "storage" });
// The bits of GPUBufferUsage, GPUShaderStage and GPUMapMode.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE, COMPUTE, READ] = [1, 4, 8, 64, 128, 4, 1];

/** @param {string} file */
async function load(file) {
  const response = await fetch(new URL(file, import.meta.url));
  if (!response.ok) throw new Error(`cannot load ${file}: ${response.status}`);
  return response;
}

/**
 * Write `buffers.rhs`, call `encode` in a compute pass, and use `buffers.pressure`.
 * @param {GPUDevice} device
 */
export async function createSolver(device) {
  /** @type {Manifest} */
  const manifest = await (await load("manifest.json")).json();
  if (manifest.needs_f16 && !device.features.has("shader-f16")) throw new Error('the device needs the feature "shader-f16"');
  /** @type {Record<string, GPUBuffer>} */
  const buffers = {};
  for (const [label, { bytes, file }] of Object.entries(manifest.buffers)) {
    buffers[label] = device.createBuffer({ label, size: bytes, usage: STORAGE | UNIFORM | COPY_SRC | COPY_DST });
    if (file) device.queue.writeBuffer(buffers[label], 0, await (await load(file)).arrayBuffer());
  }
  /** @type {Record<string, GPUComputePipeline>} */
  const pipelines = {};
  for (const [label, { file, entry, bindings }] of Object.entries(manifest.kernels)) {
    const entries = bindings.map((access, binding) => ({ binding, visibility: COMPUTE, buffer: { type: TYPES[access] } }));
    const layout = device.createPipelineLayout({ bindGroupLayouts: [device.createBindGroupLayout({ entries })] });
    const module = device.createShaderModule({ label, code: await (await load(file)).text() });
    pipelines[label] = await device.createComputePipelineAsync({ label, layout, compute: { module, entryPoint: entry } });
  }
  const bound = (/** @type {Dispatch} */ { kernel, groups, ranges }) => {
    const entries = ranges.map(([name, offset, size], binding) => ({ binding, resource: { buffer: buffers[name], offset, size } }));
    return { pipeline: pipelines[kernel], group: device.createBindGroup({ layout: pipelines[kernel].getBindGroupLayout(0), entries }), groups };
  };
  const solves = manifest.solves.map((dispatches) => dispatches.map(bound));
  let next = 0;
  /** @param {GPUComputePassEncoder} pass */
  function encode(pass) {
    for (const { pipeline, group, groups } of solves[next]) {
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(groups);
    }
    next = next + 1 < solves.length ? next + 1 : manifest.repeat_from;
  }
  return { manifest, buffers, encode };
}

/**
 * Runs the test vector on a solver of its own. Returns the largest relative error, and throws if that is too large.
 * @param {GPUDevice} device
 */
export async function selfTest(device) {
  const { manifest: { test }, buffers, encode } = await createSolver(device);
  const frames = async (/** @type {string} */ file) => {
    const all = new Float32Array(await (await load(file)).arrayBuffer());
    const each = all.length / test.solves;
    return Array.from({ length: test.solves }, (_, n) => all.subarray(n * each, (n + 1) * each));
  };
  const [rhs, expected, velocity] = [await frames(test.rhs), await frames(test.pressure), test.velocity && (await frames(test.velocity))];
  const staging = device.createBuffer({ size: expected[0].byteLength, usage: MAP_READ | COPY_DST });
  let worst = 0;
  for (let n = 0; n < test.solves; n++) {
    device.queue.writeBuffer(buffers.rhs, 0, rhs[n]);
    if (velocity) device.queue.writeBuffer(buffers.velocity, 0, velocity[n]);
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    encode(pass);
    pass.end();
    encoder.copyBufferToBuffer(buffers.pressure, 0, staging, 0, staging.size);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(READ);
    const found = new Float32Array(staging.getMappedRange());
    const peak = expected[n].reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);
    worst = expected[n].reduce((most, value, cell) => Math.max(most, Math.abs(found[cell] - value) / peak), worst);
    staging.unmap();
  }
  [staging, ...Object.values(buffers)].forEach((buffer) => buffer.destroy());
  if (!(worst <= test.tolerance)) throw new Error(`the error is ${worst}, and the tolerance ${test.tolerance}`);
  return worst;
}
