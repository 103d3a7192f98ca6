// The page's frames against native ones on 128-bit vectors, taking turns; and under a throttled CPU.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { launch, serve, TARGET } from "./browser.js";

const [FRAMES, ROUNDS] = [150, 9];
const CASES = [
  [64, "gauss-seidel+advected", 20, "open"],
  [128, "gauss-seidel+advected", 20, "open"],
  [128, "auto+previous", 4, "open"],
  [128, "auto+previous", 4, "walls"],
  [256, "auto+previous", 4, "walls"],
];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const [server, browser] = await Promise.all([serve(), launch()]);
const page = await browser.newPage();
await page.goto(server.address);
await page.waitForFunction(() => globalThis.eddylab);
const session = await page.context().newCDPSession(page);

const inBrowser = (...all) =>
  page.evaluate(async ([side, backend, cap, walls, frames]) => {
    eddylab.isHeld = true;
    const { Playground } = await import("./eddylab.js");
    const playground = new Playground(JSON.stringify({ scene: "dissolve", side, solver: { name: backend, iterations: cap } }));
    if (walls === "walls") await playground.act(JSON.stringify({ walls: [{ from: [0.3, 0.5], to: [0.7, 0.6], erases: false }] }));
    const start = performance.now();
    for (let frame = 0; frame < frames; frame++) await playground.step(true);
    const result = [(performance.now() - start) / frames, JSON.parse(await playground.statistics())[0].residual];
    playground.free();
    return result;
  }, [...all, FRAMES]);

console.log(`Chromium ${browser.version()}. Medians of ${ROUNDS} rounds of ${FRAMES} frames.\n`);
console.log("| Frame | Relative residual | Native | wasm | Ratio (range) | wasm, CPU throttled 4× |\n|---|---|---|---|---|---|");
for (const [side, backend, cap, walls] of CASES) {
  const rounds = [];
  await inBrowser(side, backend, cap, walls);
  for (let round = 0; round < ROUNDS; round++) {
    const [simd, native] = String(execFileSync(join(TARGET, "release/examples/native"), [side, backend, cap, FRAMES, walls].map(String))).split(" ");
    const [wasm, residual] = await inBrowser(side, backend, cap, walls);
    rounds.push({ simd, native: Number(native), wasm, residual });
  }
  await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  const throttled = [];
  for (let round = 0; round < 3; round++) throttled.push((await inBrowser(side, backend, cap, walls))[0]);
  await session.send("Emulation.setCPUThrottlingRate", { rate: 1 });
  const [ratios, time] = [rounds.map((own) => own.wasm / own.native), (key) => `${median(rounds.map((own) => own[key])).toFixed(3)} ms`];
  const ratio = `${median(ratios).toFixed(2)}× (${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})`;
  const name = `${side}², \`${backend}\` × ${cap}${walls === "walls" ? ", with a wall" : ""}`;
  console.log(`| ${name} | ${rounds[0].residual.toExponential(1)} | ${time("native")} (${rounds[0].simd}) | ${time("wasm")} | ${ratio} | ${median(throttled).toFixed(2)} ms |`);
}
await browser.close();
server.close();
