// The page and exported WGSL on WebGPU, which is SwiftShader here.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { advance, benchmark, choose, command, fingers, folder, look, open, saved, says, shoot } from "./page.js";

/** Counts what is asked of WebGPU, and keeps the device. */
const COUNTING = `globalThis.calls = {};
  for (const [type, names] of [[GPUQueue, ["submit"]], [GPUBuffer, ["mapAsync"]], [GPUDevice, ["createBuffer", "createTexture", "createBindGroup"]]]) {
    for (const name of names) {
      const real = type.prototype[name];
      type.prototype[name] = function (...all) {
        calls[name] = (calls[name] ?? 0) + 1;
        if (type === GPUDevice) globalThis.device = this;
        return real.apply(this, all);
      };
    }
  }`;

/** Runs the test of an exported folder, in a page that has none of eddylab's code. */
async function selfTest(page, name) {
  const own = await page.context().newPage();
  await own.route("**/exported/**", (route) => {
    const file = route.request().url().split("/exported/")[1];
    return route.fulfill(file ? { path: join(folder, name, file) } : { contentType: "text/html", body: "" });
  });
  await own.goto(new URL("exported/", page.url()).href);
  return own.evaluate(async () => {
    const adapter = await navigator.gpu.requestAdapter();
    const device = await adapter.requestDevice({ requiredFeatures: ["shader-f16"].filter((name) => adapter.features.has(name)) });
    return (await import("./solver.js")).selfTest(device);
  });
}

/** The mean difference between two pictures of the canvas, in levels. */
function apart(first, second) {
  const places = Array.from({ length: 900 }, (_, n) => [0.05 + (n % 30) * 0.03, 0.05 + Math.floor(n / 30) * 0.03]);
  return places.reduce((sum, place) => sum + Math.abs(first.bright(...place) - second.bright(...place)), 0) / places.length;
}

test("the GPU's code loads when it is chosen, and shows what the CPU does", async (t) => {
  const page = await open(t, "?grid=64&method=mgpcg&tool=wall");
  const loaded = () => page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => name.includes("_gpu")));
  const touch = await fingers(page);
  await touch("Start", [0.2, 0.3]).then(() => touch("Move", [0.5, 0.3])).then(() => touch("End")).then(() => advance(page, 1));
  await choose(page, "tool", "smoke");
  assert(!(await loaded()));
  for (const [scene, split] of [["smoke", "off"], ["torch", "on"], ["wake", "off"], ["plume", "off"]]) {
    const pictures = [];
    for (const device of ["cpu", "gpu"]) {
      await page.evaluate((values) => eddylab.do(() => eddylab.settings.set(values, true)), { scene, split, device });
      await touch("Start", [0.4, 0.6]).then(() => touch("Move", [0.42, 0.6])).then(() => advance(page, 12)).then(() => touch("End")).then(() => advance(page, 1));
      pictures.push(await look(page));
    }
    await shoot(page, `gpu-${scene}`);
    assert.match(await page.textContent("#badges"), /on the GPU in software/);
    assert(apart(...pictures) < 1.5 && apart(pictures[1], { bright: () => 0 }) > 3, `${scene}: ${apart(...pictures)}`);
  }
  assert(await loaded());
  await choose(page, "scene", "snow");
  await says(page, "only on the CPU");
});

test("a frame on the GPU is one submission with no readback, and a lost device falls back on the CPU", async (t) => {
  const page = await open(t, "?device=gpu&grid=32&method=mgpcg", { script: COUNTING });
  await (await fingers(page))("Start", [0.5, 0.5]);
  await advance(page, 12);
  await page.evaluate(() => (globalThis.calls = {}));
  await advance(page, 15);
  assert.deepEqual(await page.evaluate(() => globalThis.calls), { submit: 15 });
  await page.evaluate(() => (globalThis.device.destroy(), globalThis.device.lost.then(() => {})));
  await advance(page, 2);
  await says(page, /lost.*on the CPU/);
  assert((await look(page)).bright(0.64, 0.47) > 200 && !page.url().includes("gpu"));
  await choose(page, "device", "gpu").then(() => advance(page, 2));
  assert((await look(page)).bright(0.64, 0.47) > 200 && page.url().includes("gpu"));
});

test("without WebGPU it says so and goes on, and without timestamps it still times", async (t) => {
  const page = await open(t, "?device=gpu&method=cg", { script: "delete Navigator.prototype.gpu" });
  await says(page, /no WebGPU.*cg\+previous × 4 on the CPU/);
  const script = `Object.defineProperty(GPUAdapter.prototype, "features", { get: () => new Set() })`;
  const bare = await open(t, "?device=gpu&grid=32&method=mgpcg", { script });
  await advance(bare, 1);
  assert.match(await bare.textContent("#statistics"), /GPU in software.*guess <[\d.]+solve \d/s);
});

test("exported WGSL gives the measured iterates from its manifest alone", async (t) => {
  const page = await open(t);
  const cases = ["mgpcg+previous --max-iters 2 --grid 70x45 --scene obstacles", "red-black+advected --max-iters 4 --grid 9x8x7", "jacobi+projected --max-iters 9 --grid 32"];
  for (const [number, flags] of cases.entries()) {
    command(`export --to wgsl --out wgsl-${number} --solver ${flags}`);
    const error = await selfTest(page, `wgsl-${number}`);
    t.diagnostic(`${flags}: ${error}`);
    assert(error < 5e-5, `${flags}: ${error}`);
  }
});

test("it finds what fits a budget, and gives records and shaders", async (t) => {
  const page = await open(t, "?trial");
  await page.click("#measure-tab");
  // Long enough for software on a busy machine.
  await page.locator("#budget").evaluate((own) => own.append(new Option("", "60", true, true)));
  await page.selectOption("#side", "32");
  const records = await benchmark(page, "#tune");
  assert.match(await page.textContent("#results"), /Within 60.0 ms at 32², use .*recipe that games ship.*swiftshader.*software adapter.*throttl/is);
  assert.equal(new Set(records.map(({ live }) => `${live.case.device} ${live.case.precision}`)).size, 4);
  const { tuning } = JSON.parse(command("report records.jsonl --out tuned --json"));
  assert.equal(await page.textContent(".answer b"), `${tuning.winner.backend} × ${tuning.winner.cap}`);

  await saved(page, "#shaders");
  execFileSync(process.env.EDDYLAB_PYTHON ?? "python3", ["-m", "zipfile", "-e", "solver-wgsl.zip", "downloaded"], { cwd: folder });
  assert((await selfTest(page, "downloaded")) < 1e-2);
  command(`${(await page.textContent("#results code")).replace("eddylab ", "")} --out typed`);
});
