// The page in a real Chromium. Screenshots go to target/screenshots.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { launch, PHONE, serve, TARGET } from "./browser.js";

const [server, browser] = await Promise.all([serve(), launch()]);
const folder = mkdtempSync(join(tmpdir(), "eddylab-"));
after(async () => {
  await browser.close();
  server.close();
  rmSync(folder, { recursive: true });
});

const command = (line) => String(execFileSync(join(TARGET, "debug/eddylab"), line.split(" "), { cwd: folder, stdio: ["ignore", "pipe", "pipe"] }));
const shoot = (page, name) => page.screenshot({ path: join(TARGET, `screenshots/${name}.png`) });
const says = (page, words) => page.locator("#message", { hasText: words }).waitFor();

/** Opens the page, and holds its clock, so that frames run only when `advance` asks. */
async function open(t, query = "", { options = PHONE, script, own = browser } = {}) {
  const context = await own.newContext(options);
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("request", (request) => request.url().includes(server.address) || request.url().startsWith("data:") || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  if (script) await page.addInitScript(script);
  await page.goto(server.address + query);
  await page.waitForFunction(() => globalThis.eddylab);
  await page.evaluate(() => Object.assign(eddylab, { isMeasuring: true }).playground.restart());
  return page;
}

const advance = (page, frames) => page.evaluate((count) => Array.from({ length: count }, () => eddylab.advance()), frames);

/** The RGBA of a PNG, decoded by the browser. */
const decode = (page, png) =>
  page.evaluate(async (text) => {
    const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]));
    const context = new OffscreenCanvas(128, 128).getContext("2d");
    context.drawImage(bitmap, 0, 0, 128, 128);
    return [...context.getImageData(0, 0, 128, 128).data];
  }, png.toString("base64"));

/** What the user sees of the canvas: the colour at a place, and the middle of what is bright. */
async function look(page) {
  await page.evaluate(() => ["badges", "message"].forEach((id) => (document.getElementById(id).style.opacity = 0)));
  const pixels = await decode(page, await page.locator("canvas").screenshot());
  await page.evaluate(() => ["badges", "message"].forEach((id) => (document.getElementById(id).style.opacity = 1)));
  const at = (x, y) => pixels.slice(4 * (128 * Math.floor(128 * y) + Math.floor(128 * x))).slice(0, 3);
  const sums = [0, 0, 0];
  for (let n = 0; n < 128 * 128; n++) {
    const weight = pixels[4 * n] + pixels[4 * n + 1] + pixels[4 * n + 2];
    [(n % 128) / 128, n / 128 / 128, 1].forEach((factor, axis) => (sums[axis] += weight * factor));
  }
  return { at, bright: (x, y) => Math.max(...at(x, y)), middle: [sums[0] / sums[2], sums[1] / sums[2]] };
}

/** Returns a function that puts real touches at places on the canvas, or lifts them all. */
async function fingers(page) {
  const [session, box] = [await page.context().newCDPSession(page), await page.locator("canvas").boundingBox()];
  return (type, ...places) =>
    session
      .send("Input.dispatchTouchEvent", { type: `touch${type}`, touchPoints: places.map(([x, y], id) => ({ id, x: box.x + x * box.width, y: box.y + y * box.height })) })
      .then(() => page.evaluate(() => new Promise(requestAnimationFrame)));
}

async function saved(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  await file.saveAs(join(folder, file.suggestedFilename()));
  return readFileSync(join(folder, file.suggestedFilename()), "utf8");
}

/** A picture that is red above and blue below, with green in its top right quarter. */
async function upload(page, [width, height], type, change = (bytes) => bytes) {
  const url = await page.evaluate(([width, height, type]) => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const context = canvas.getContext("2d");
    for (const [fillStyle, x, y] of [["#f00", 0, 0], ["#0f0", width / 2, 0], ["#00f", 0, height / 2]]) Object.assign(context, { fillStyle }).fillRect(x, y, width, height);
    return canvas.toDataURL(type);
  }, [width, height, type]);
  await page.setInputFiles("#file", { name: "photo", mimeType: type, buffer: change(Buffer.from(url.split(",")[1], "base64")) });
  await page.waitForFunction(() => document.getElementById("file").value === "");
  await advance(page, 1);
  const { at } = await look(page);
  return [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map((place) => "rgb"[at(...place).findIndex((value) => value > 200)]).join("");
}

test("two touches at once put smoke of two colours at both places, and the page does not scroll", async (t) => {
  const page = await open(t);
  const touch = await fingers(page);
  await page.click("#empty");
  await touch("Start", [0.25, 0.3], [0.75, 0.7]);
  await advance(page, 5);
  const { at, bright } = await look(page);
  assert(bright(0.25, 0.3) > 200 && bright(0.75, 0.7) > 200 && bright(0.25, 0.7) + bright(0.75, 0.3) === 0);
  assert.notDeepEqual(at(0.25, 0.3), at(0.75, 0.7));
  for (let n = 1; n <= 16; n++) await touch("Move", [0.25 + n / 50, 0.3], [0.75 - n / 50, 0.7 - n / 100]).then(() => advance(page, 1));
  await advance(page, 5);
  assert((await look(page)).bright(0.57, 0.3) > 50 && (await page.evaluate(() => scrollY + visualViewport.offsetTop)) === 0);
  await shoot(page, "two-touches");
});

test("tilt turns the plume, on a screen that is upright or on its side", async (t) => {
  // An upright iPad gives its screen's angle as 90.
  const ipad = { ...PHONE, userAgent: "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Version/17.0 Safari/605.1.15" };
  for (const [angle, beta, gamma, side, options] of [[0, 0, 80, 1], [0, 0, -80, -1], [90, 80, 0, 1], [90, 0, 80, 1, ipad]]) {
    const page = await open(t, "?grid=64", { options, script: `Object.defineProperty(screen.orientation, "angle", { value: ${angle} })` });
    const [touch, session] = [await fingers(page), await page.context().newCDPSession(page)];
    await session.send("DeviceOrientation.setDeviceOrientationOverride", { alpha: 0, beta, gamma });
    await page.click("#empty");
    await page.evaluate(() => {
      globalThis.felt = new Promise((resolve) => addEventListener("deviceorientation", resolve));
      document.getElementById("tilt").click();
    });
    await page.evaluate(() => globalThis.felt.then(() => new Promise((resolve) => setTimeout(resolve, 100))));
    await touch("Start", [0.5, 0.5]);
    await advance(page, 50);
    const { middle } = await look(page);
    assert(side * (middle[0] - 0.5) > 0.08 && Math.abs(middle[1] - 0.5) < 0.03, `${angle} ${gamma}: ${middle}`);
    await shoot(page, `tilt-${angle}-${gamma}`);
  }
});

test("a sensor that is refused or silent is explained", async (t) => {
  for (const [script, words] of [["DeviceOrientationEvent.requestPermission = async () => 'denied'", "refused"], ["delete DeviceOrientationEvent.requestPermission", "no tilt"]]) {
    const page = await open(t, "", { script });
    await page.click("#tilt");
    await says(page, words);
    assert.equal(await page.getAttribute("#tilt", "aria-pressed"), "false");
  }
});

test("a photo appears the right way up, whatever its size and EXIF, and other files are refused", async (t) => {
  const page = await open(t);
  assert.equal(await upload(page, [300, 200], "image/png"), "rgbb");
  // Orientation 6 asks for a quarter turn clockwise.
  const exif = Buffer.from("ffe10022457869660000" + "4d4d002a00000008" + "0001" + "011200030000000100060000" + "00000000", "hex");
  assert.equal(await upload(page, [300, 200], "image/jpeg", (jpeg) => Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)])), "brbg");
  assert.equal(await upload(page, [8660, 5780], "image/jpeg"), "rgbb");
  assert.equal(await upload(page, [8, 8], "image/png", () => Buffer.from("<b>no picture</b>")), "rgbb");
  await says(page, "is not a picture");
  await shoot(page, "photo");
});

test("saved touches replay natively to the same picture", async (t) => {
  const page = await open(t, "?method=gauss-seidel&guess=advected&cap=20");
  const touch = await fingers(page);
  await touch("Start", [0.2, 0.8], [0.7, 0.3]);
  for (let n = 1; n <= 12; n++) await touch("Move", [0.2 + n / 40, 0.8 - n / 60], [0.7, 0.3]).then(() => advance(page, 1));
  await touch("End");
  await advance(page, 8);
  command(`${(await saved(page, "#script")).split("\n")[1].replace("# eddylab ", "")} --scale 1 --out replay`);
  const [native, wasm] = [await decode(page, readFileSync(join(folder, "replay/frame-0019.png"))), await page.evaluate(() => [...eddylab.playground.pixels(0, "smoke")])];
  const differences = wasm.map((value, n) => Math.abs(value - native[n]));
  assert(wasm.length === native.length && differences.every((levels) => levels <= 1) && differences.filter(Boolean).length < 100);
});

test("the controls come from the registry, the URL holds them, and nonsense in it is ignored", async (t) => {
  const page = await open(t, "?grid=1e99&method=%3Cimg%20src%3Dx%3E&cap=-1&guess=advected&view=%E0%A4&__proto__=1#%");
  await says(page, "default is used");
  await page.click("#solver-tab");
  const listed = JSON.parse(command("list --json"));
  const names = (entries) => entries.map(({ name }) => name).filter((name) => name !== "cholesky");
  for (const [key, entries] of [["method", listed.methods], ["guess", listed.guesses], ["transfer", listed.transfers]]) {
    assert.deepEqual(await page.locator(`[data-setting=${key}] option`).allTextContents(), names(entries));
  }
  for (const name of names(listed.methods)) await page.selectOption("[data-setting=method]", name).then(() => advance(page, 2));
  await page.selectOption("[data-setting=method]", "sor");
  await page.selectOption("[data-setting=grid]", "64");
  await page.reload();
  await page.locator("#badges", { hasText: "sor+advected × 4" }).waitFor();
  assert.equal(await page.evaluate(() => eddylab.playground.pixels(0, "smoke").length), 4 * 64 * 64);
});

test("a split view gives two solvers the same touches, and shows what each leaves", async (t) => {
  const page = await open(t);
  await page.click("#solver-tab");
  await page.click("#paper");
  const touch = await fingers(page);
  await touch("Start", [0.6, 0.5]);
  await advance(page, 46);
  await shoot(page, "split");
  const [paper, jacobi] = JSON.parse(await page.evaluate(() => eddylab.playground.statistics()));
  const { bright } = await look(page);
  assert(paper.divergence < jacobi.divergence && bright(0.1, 0.5) > 240 && bright(0.6, 0.5) > 240);
  for (const view of ["pressure", "divergence"]) {
    await page.click(`[data-setting=view] label:has-text("${view}")`);
    await advance(page, 1);
    await shoot(page, `split-${view}`);
  }
  assert((await look(page)).middle[0] > 0.5);
});

test("walls hold smoke, and a method that cannot take them says so", async (t) => {
  const page = await open(t, "?tool=wall&grid=64");
  const touch = await fingers(page);
  await page.click("#empty");
  await touch("Start", [0.01, 0.5]).then(() => touch("Move", [0.99, 0.5])).then(() => touch("End"));
  await advance(page, 1);
  await page.click('[data-setting=tool] label:has-text("smoke")');
  await touch("Start", [0.5, 0.2]);
  await advance(page, 90);
  const { bright } = await look(page);
  assert(bright(0.5, 0.42) > 100 && bright(0.5, 0.7) === 0 && bright(0.05, 0.5) > 100);
  await shoot(page, "walls");
  await page.click("#solver-tab");
  await page.selectOption("[data-setting=method]", "spectral");
  await says(page, "does not apply");
  assert.equal(await page.inputValue("[data-setting=method]"), "auto");
});

test("a flick throws a snowball", async (t) => {
  const page = await open(t, "?scene=snow");
  const [touch, count] = [await fingers(page), async () => Number((await page.evaluate(() => eddylab.playground.statistics())).match(/(\d+) particles/)[1])];
  await advance(page, 25);
  const before = await count();
  await touch("Start", [0.1, 0.3]);
  for (const x of [0.15, 0.2, 0.25]) await touch("Move", [x, 0.3]).then(() => advance(page, 1));
  await touch("End");
  await advance(page, 6);
  const { bright } = await look(page);
  assert((await count()) > before + 100 && bright(0.42, 0.35) > 200 && bright(0.2, 0.3) < 100);
  await shoot(page, "snow");
});

test("it fits a phone either way round with targets for a thumb, and a desktop by keyboard", async (t) => {
  for (const [name, viewport] of [["portrait", PHONE.viewport], ["landscape", { width: 740, height: 360 }], ["small", { width: 360, height: 560 }]]) {
    const page = await open(t, "", { options: { ...PHONE, viewport } });
    await advance(page, 46);
    for (const tab of ["play", "solver", "measure"]) {
      await page.click(`#${tab}-tab`);
      const sizes = await page.locator("button:visible, select:visible, .segments label:visible, canvas").evaluateAll((all) => all.map((own) => own.getBoundingClientRect().toJSON()));
      assert(sizes.every(({ width, height, left, right }) => width >= 44 && height >= 44 && left >= 0 && right <= viewport.width), `${name} ${tab}`);
      await shoot(page, `${name}-${tab}`);
    }
    assert.deepEqual(await page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]), [viewport.width, viewport.height]);
  }
  const page = await open(t, "", { options: { viewport: { width: 1280, height: 720 } } });
  await page.locator("#empty").press("Enter");
  for (let n = 0; n < 20 && !(await page.evaluate(() => document.activeElement.id === "canvas")); n++) await page.keyboard.press("Shift+Tab");
  await page.keyboard.down("ArrowLeft");
  await advance(page, 10);
  await page.keyboard.up("ArrowLeft");
  await page.keyboard.down(" ");
  await advance(page, 5);
  await page.keyboard.up(" ");
  await page.mouse.move(700, 200).then(() => page.mouse.down());
  await advance(page, 5);
  const { bright } = await look(page);
  assert(bright(0.3, 0.5) > 200 && bright((700 - 80) / 720, 200 / 720) > 200 && bright(0.5, 0.5) === 0);
  await shoot(page, "desktop");
});

test("a lost context comes back, and only RGBA8 is ever uploaded", async (t) => {
  const script = `for (const name of ["texImage2D", "texSubImage2D"]) {
    const real = WebGLRenderingContext.prototype[name];
    WebGLRenderingContext.prototype[name] = function (...all) { (globalThis.formats ??= new Set()).add(all.slice(6, 8).join()); return real.apply(this, all); };
  }`;
  const page = await open(t, "", { script });
  await page.evaluate(() => (globalThis.loser = document.querySelector("canvas").getContext("webgl").getExtension("WEBGL_lose_context")).loseContext());
  await says(page, "taken the graphics");
  await advance(page, 3);
  await page.evaluate(() => globalThis.loser.restoreContext());
  await page.locator("#message").waitFor({ state: "hidden" });
  await advance(page, 1);
  assert((await look(page)).bright(0.64, 0.47) > 240);
  assert.deepEqual(await page.evaluate(() => [...globalThis.formats]), [`${0x1908},${0x1401}`]);
});

async function benchmark(page, during = async () => {}) {
  await page.click("#measure-tab");
  await page.click("#start");
  await during();
  await page.locator("#save").waitFor({ timeout: 240_000 });
  return (await saved(page, "#save")).trim().split("\n").map(JSON.parse);
}

test("the benchmark discards what ran hidden, and its records merge with a desktop's", async (t) => {
  const page = await open(t, "?trial");
  const hide = (hidden) =>
    page.evaluate((value) => Object.defineProperty(document, "hidden", { value, configurable: true }).dispatchEvent(new Event("visibilitychange")), hidden);
  const records = await benchmark(page, async () => {
    await page.locator("#state", { hasText: "Measuring" }).waitFor();
    await hide(true).then(() => page.waitForTimeout(500)).then(() => hide(false));
  });
  assert.match(await page.textContent("#state"), /1 of the batches ran while the tab was hidden/);
  assert.match(await page.textContent("#results"), /A trial.*fill 135x240 pixels.*software-rendered.*about 4× as fast/s);
  await shoot(page, "measured");
  assert(records.every(({ provenance }) => provenance.simd === "simd128") && records.some(({ draw }) => draw?.draw.length > 0));
  assert.equal(new Set(records.map(({ place, curve }) => `${place} ${curve?.implementation}`)).size, records.length);

  command("phone --via local --unpinned --only budget --grids 16 --trial --out desktop");
  const { reports } = JSON.parse(command("report records.jsonl desktop --out merged --json"));
  assert.deepEqual(reports.map((own) => [own.provenance.target.startsWith("wasm"), own.budget.length > 0, "claims" in own]), [[true, true, true], [false, true, false]]);
  assert(reports.every((own) => own.caveat.includes("A trial")));

  await page.click("#start").then(() => page.click("#start"));
  assert((await page.textContent("#results")) === "" && (await page.isHidden("#save")));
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
  const records = await benchmark(page);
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
  assert((await benchmark(page)).every(({ draw }) => !draw || draw.status.failed.includes("WebGL")));
  assert.match(await page.textContent("#results"), /Upload and draw are not counted/);
});

test("fire glows, liquid falls, and every other flow runs and replays", async (t) => {
  const page = await open(t, "?grid=64");
  for (const scene of ["plume", "wake", "torch", "fireball", "dam-break", "drop", "tank"]) {
    await page.getByLabel("Scene").selectOption(scene);
    await advance(page, 50);
    await shoot(page, scene);
    const [{ at }, [{ residual }]] = [await look(page), JSON.parse(await page.evaluate(() => eddylab.playground.statistics()))];
    assert.ok(residual < 0.02, `${scene}: ${residual}`);
    if (scene === "torch") assert.ok(at(0.5, 0.85)[0] > 150 && at(0.5, 0.85)[0] > at(0.5, 0.85)[2] + 40, String(at(0.5, 0.85)));
    if (scene === "dam-break") assert.ok(at(0.7, 0.97)[2] > 120 && at(0.1, 0.4)[2] < 60, String([at(0.7, 0.97), at(0.1, 0.4)]));
    const line = (await page.evaluate(() => eddylab.script())).match(/eddylab (simulate .*) --frames/)[1];
    assert.match(command(`${line} --frames 1 --out flows --force`), new RegExp(scene));
  }
});
