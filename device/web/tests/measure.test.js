// The paper's benchmark, and the server.

import assert from "node:assert/strict";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { launch, PHONE, serve, TARGET } from "./browser.js";
import { benchmark, command, folder, open, says, server, shoot, upload } from "./page.js";

test("the benchmark discards what ran hidden, and its records merge with a desktop's", async (t) => {
  const page = await open(t, "?trial");
  await page.evaluate(() => {
    globalThis.hide = (value) => Object.defineProperty(document, "hidden", { value, configurable: true }).dispatchEvent(new Event("visibilitychange"));
    // A part can be over before a poll from outside sees it.
    const state = document.getElementById("state");
    const watcher = new MutationObserver(() => state.textContent.includes("largest grid") && (watcher.disconnect(), globalThis.hide(true)));
    watcher.observe(state, { childList: true });
  });
  const hide = (value) => page.evaluate((own) => globalThis.hide(own), value);
  const records = await benchmark(page, "#start", async () => {
    await page.locator("#state", { hasText: "largest grid" }).waitFor();
    await page.waitForTimeout(200).then(() => hide(false));
  });
  assert.match(await page.textContent("#results"), /[12] of its parts ran while the tab was hidden/);
  assert.match(await page.textContent("#results"), /A trial.*about 4× as fast.*fill 135x240 pixels.*software-rendered/s);
  assert(records.every(({ provenance }) => provenance.simd === "simd128") && records.some(({ draw }) => draw?.draw.length > 0));
  assert.equal(new Set(records.map(({ place, curve }) => `${place} ${curve?.implementation}`)).size, records.length);

  command("phone --via local --unpinned --only budget --grids 16 --trial --out desktop");
  const { reports } = JSON.parse(command("report records.jsonl desktop --out merged --json"));
  assert.deepEqual(reports.map((own) => [own.provenance.target.startsWith("wasm"), own.budget.length > 0, "claims" in own]), [[true, true, true], [false, true, false]]);
  assert(reports.every((own) => own.caveat.includes("A trial")));

  const shown = await page.textContent("#results");
  assert.deepEqual(await page.locator("#result").boundingBox(), { x: 0, y: 0, ...PHONE.viewport });
  await page.reload();
  await page.locator("#save").waitFor();
  assert.equal(await page.textContent("#results"), shown);
  await page.click("#close").then(() => page.click("#measure-tab"));
  // A hidden run waits, so it cannot finish before it is stopped.
  await page.evaluate(() => void Object.defineProperty(document, "hidden", { value: true }));
  await page.dblclick("#start");
  assert((await page.isVisible("#stop")) && (await page.isVisible("#busy")));
  await page.click("#stop");
  await page.locator("#state", { hasText: "no result" }).waitFor();
  assert((await page.isHidden("#results")) && (await page.isHidden("#busy")));
  assert.match(await page.textContent("#kept"), /Paper result of .*\d/);
});

test("a context that is lost while measuring leaves no grid that fits, and a phone is named by its model", async (t) => {
  const script = `Object.defineProperty(navigator, "userAgentData", { value: { getHighEntropyValues: async () => ({ model: "Pixel 9" }) } })`;
  const page = await open(t, "?trial", { script });
  const losing = `const real = OffscreenCanvas.prototype.getContext;
    OffscreenCanvas.prototype.getContext = function (...all) {
      const own = real.apply(this, all);
      own.readPixels = () => own.getExtension("WEBGL_lose_context")?.loseContext();
      return own;
    };`;
  const worker = readFileSync(join(TARGET, "web/worker.js"), "utf8");
  await page.context().route("**/worker.js", (route) => route.fulfill({ contentType: "text/javascript", body: worker + losing }));
  const records = await benchmark(page, "#start");
  assert(records.every(({ provenance }) => provenance.device.endsWith("on Pixel 9")));
  assert.deepEqual(await page.locator("#results > table").first().locator("td:not(:first-child)").allTextContents(), Array(4).fill("none"));
  assert.match(await page.textContent("#results"), /context was lost/);
  assert(JSON.parse(command("report records.jsonl --out lost --json")).largest_grids.every((own) => own.at_30_hz === null));
});

test("with no WebGL it still draws and measures, and says what is missing", async (t) => {
  const own = await launch("--disable-webgl", "--disable-3d-apis", "--disable-gpu", "--disable-software-rasterizer");
  const page = await open(t, "?trial", { own });
  t.after(() => own.close());
  await says(page, "no WebGL");
  await shoot(page, "no-webgl");
  assert.equal(await upload(page, [64, 64], "image/png"), "rgbb");
  assert((await benchmark(page, "#start")).every(({ draw }) => !draw || draw.status.failed.includes("WebGL")));
  assert.match(await page.textContent("#results"), /Upload and draw are not counted/);
});

test("the server stays on loopback, and opens the page on a phone through adb if it is asked to", async (t) => {
  const port = Number(new URL(server.address).port).toString(16).toUpperCase().padStart(4, "0");
  assert.match(readFileSync("/proc/net/tcp", "utf8"), new RegExp(`0100007F:${port} 0+:0+ 0A`));
  writeFileSync(join(folder, "adb"), `#!/bin/sh\necho "$@" >> ${folder}/calls\n`);
  chmodSync(join(folder, "adb"), 0o755);
  const own = await serve(["--android"], { PATH: folder });
  t.after(own.close);
  const number = new URL(own.address).port;
  assert.match(readFileSync(join(folder, "calls"), "utf8"), new RegExp(`^reverse tcp:${number} tcp:${number}\nshell am start .* http://localhost:${number}/`));
});
