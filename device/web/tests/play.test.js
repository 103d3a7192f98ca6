// Play and Solver, on the CPU.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { PHONE } from "./browser.js";
import { advance, browser, choose, command, decode, fingers, folder, look, open, saved, says, server, settle, shoot, statistics, upload } from "./page.js";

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

test("the controls come from the registry, the URL holds them, and nonsense in it is ignored", async (t) => {
  const page = await open(t, "?grid=1e99&method=%3Cimg%20src%3Dx%3E&cap=-1&guess=advected&view=%E0%A4&__proto__=1#%");
  await says(page, "This is smoke with auto+advected");
  await page.click("#solver-tab");
  const listed = JSON.parse(command("list --json"));
  const names = (entries) => entries.map(({ name }) => name).filter((name) => name !== "cholesky");
  for (const [key, entries] of [["method", listed.methods], ["guess", listed.guesses], ["transfer", listed.transfers]]) {
    assert.deepEqual(await page.locator(`[data-setting=${key}] option`).allTextContents(), names(entries));
  }
  for (const name of names(listed.methods)) await page.selectOption("[data-setting=method]", name).then(() => advance(page, 2));
  await page.selectOption("[data-setting=method]", "sor");
  await choose(page, "grid", "64");
  await page.reload();
  await page.locator("#badges", { hasText: "sor+advected × 4" }).waitFor();
  assert.match(await page.textContent("#about"), /sor.+advected.+/);
  assert.equal(await page.evaluate(() => eddylab.do(() => eddylab.player.scene.pixels(0, "smoke").length)), 4 * 64 * 64);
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
  const [touch, count] = [await fingers(page), async () => Number((await statistics(page))[0].label.match(/(\d+) particles/)[1])];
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
  for (const [name, viewport] of [["portrait", PHONE.viewport], ["landscape", { width: 740, height: 360 }], ["small", { width: 375, height: 600 }]]) {
    const page = await open(t, "?split=on", { options: { ...PHONE, viewport } });
    await advance(page, 46);
    for (const tab of ["play", "solver", "measure"]) {
      await page.click(`#${tab}-tab`);
      const sizes = await page.locator("button:visible, select:visible, .segments label:visible, #canvas").evaluateAll((all) => all.map((own) => own.getBoundingClientRect().toJSON()));
      assert(sizes.every(({ width, height, left, right }) => width >= 44 && height >= 44 && left >= 0 && right <= viewport.width), `${name} ${tab}`);
      const [panel, controls] = [await page.locator(`#${tab}`).boundingBox(), await page.locator(`#${tab} :is(button, select, fieldset):visible`).all()];
      await shoot(page, `${name}-${tab}`);
      for (const box of await Promise.all(controls.map((own) => own.boundingBox()))) assert(box.y + box.height <= panel.y + panel.height, `${name} ${tab} is cut off`);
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
  await page.evaluate(() => (globalThis.loser = document.getElementById("canvas").getContext("webgl").getExtension("WEBGL_lose_context")).loseContext());
  await says(page, "taken the graphics");
  await advance(page, 3);
  await page.evaluate(() => globalThis.loser.restoreContext());
  await page.locator("#message").waitFor({ state: "hidden" });
  await advance(page, 1);
  assert((await look(page)).bright(0.64, 0.47) > 240);
  assert.deepEqual(await page.evaluate(() => [...globalThis.formats]), [`${0x1908},${0x1401}`]);
});

test("fire glows, liquid falls, and every other flow runs", async (t) => {
  const page = await open(t, "?grid=64");
  for (const scene of ["plume", "wake", "torch", "fireball", "dam-break", "drop", "tank"]) {
    await page.getByLabel("Scene").selectOption(scene);
    await advance(page, 50);
    await shoot(page, scene);
    const [{ at }, [{ residual }]] = [await look(page), await statistics(page)];
    assert.ok(residual < 0.02, `${scene}: ${residual}`);
    if (scene === "torch") assert.ok(at(0.5, 0.85)[0] > 150 && at(0.5, 0.85)[0] > at(0.5, 0.85)[2] + 40, String(at(0.5, 0.85)));
    if (scene === "dam-break") assert.ok(at(0.7, 0.97)[2] > 120 && at(0.1, 0.4)[2] < 60, String([at(0.7, 0.97), at(0.1, 0.4)]));
  }
});

test("in every scene, a saved recording replays what the page showed", async (t) => {
  const page = await open(t, "?grid=32&snowgrid=32");
  const touch = await fingers(page);
  const swipe = async (y) => {
    await touch("Start", [0.2, y]);
    for (const x of [0.3, 0.4]) await touch("Move", [x, y]).then(() => advance(page, 1));
    await touch("End").then(() => advance(page, 1));
  };
  await upload(page, [900, 800], "image/png");
  for (const scene of await page.locator("[data-setting=scene] option").allTextContents()) {
    await choose(page, "scene", scene);
    await swipe(0.8);
    await page.evaluate(() => (eddylab.gravity = [eddylab.gravity[0] + 0.05, 0.9]));
    if (scene !== "snow") {
      await choose(page, "tool", "wall").then(() => swipe(0.3 + scene.length / 40)).then(() => choose(page, "tool", "smoke"));
      await choose(page, "cap", (await page.inputValue("[data-setting=cap]")) === "4" ? "2" : "4");
    } else await choose(page, "transfer", "flip");
    await advance(page, 4);
    await page.click("#play-tab");
    const { run, frames } = JSON.parse(await saved(page, "#record"));
    command(`${run.replace("eddylab ", "")} --scale 1 --out ${scene}`);
    const shown = await page.evaluate(() => [...eddylab.player.scene.pixels(0, "smoke")]);
    const replayed = await decode(page, readFileSync(join(folder, `${scene}/frame-${String(frames - 1).padStart(4, "0")}.png`)), Math.sqrt(shown.length / 4));
    const wrong = shown.filter((value, n) => Math.abs(value - replayed[n]) > 1).length;
    assert(frames >= 7 && shown.some((value) => value > 60 && value < 255) && wrong < shown.length / 1000, `${scene}: ${wrong} bytes differ`);
  }
});

test("a restart keeps the recording and the photo, and a refused change changes nothing", async (t) => {
  const page = await open(t, "?grid=64&method=spectral");
  await upload(page, [64, 64], "image/png");
  await advance(page, 20);
  assert.equal(await page.evaluate(() => eddylab.player.frames), 0);
  const touch = await fingers(page);
  await touch("Start", [0.5, 0.5]).then(() => touch("End")).then(() => advance(page, 3));
  const played = await saved(page, "#record");
  await choose(page, "scene", "wake");
  await says(page, "Nothing has changed");
  assert(JSON.parse(played).frames === 3 && (await saved(page, "#record")) === played && !page.url().includes("wake"));
  await choose(page, "grid", "32");
  await page.click("#play-tab");
  assert.equal(await saved(page, "#earlier"), played);
  await page.click("#empty").then(() => page.click("#empty")).then(() => advance(page, 1));
  assert.deepEqual((await look(page)).at(0.75, 0.25), [0, 255, 0]);
});

test("an address with a refused solver says what runs, and an unstable one says so", async (t) => {
  await says(await open(t, "?scene=wake&method=spectral"), /does not apply.*This is wake with auto\+previous × 4/);
  const page = await open(t, "?method=sor&guess=advected");
  await advance(page, 90);
  await says(page, "blew up");
});

test("badges follow a change of solver while it is paused", async (t) => {
  const page = await open(t);
  await advance(page, 2);
  await page.click("#pause");
  await choose(page, "method", "jacobi");
  assert.equal(await page.textContent("#badges"), "jacobi+previous × 4\nnot run yet");
});

test("the fireball comes again, and a finger burns long after the start", async (t) => {
  const page = await open(t, "?scene=fireball&grid=64");
  const glow = () => page.evaluate(() => eddylab.player.scene.pixels(0, "smoke").filter((value, n) => n % 4 === 0 && value > 200).length);
  await advance(page, 330);
  assert((await glow()) > 20);
  await advance(page, 100);
  const touch = await fingers(page);
  await touch("Start", [0.1, 0.6]);
  for (let n = 1; n <= 10; n++) await touch("Move", [0.1 + n / 100, 0.6]).then(() => advance(page, 1));
  await shoot(page, "fireball-late");
  assert((await look(page)).bright(0.19, 0.59) > 150);
});

test("the paper's claim is stated, and its comparison follows the user's swipes", async (t) => {
  const page = await open(t, "?scene=torch&tool=wall", { options: { ...PHONE, viewport: { width: 375, height: 600 } } });
  await page.click("#pause");
  await page.click("#solver-tab");
  await page.click("#paper").then(() => settle(page));
  await advance(page, 46);
  await shoot(page, "claim");
  assert.match(await page.textContent("#claim"), /claims.*Lower is better.*the paper's takes.*Right now the paper's leaves less/s);
  const widths = await page.locator("#comparison i").evaluateAll((all) => all.map((own) => parseFloat(own.style.width)));
  assert(widths[2] < 90 && widths[3] === 100, String(widths));
  const touch = await fingers(page);
  await touch("Start", [0.6, 0.5]);
  for (let n = 1; n <= 15; n++) await touch("Move", [n % 2 ? 0.7 : 0.8, 0.3 + n / 40]).then(() => advance(page, 1));
  assert.match(await page.textContent("#claim"), /Right now Jacobi leaves less/);
  const { bright } = await look(page);
  assert(bright(0.25, 0.6) > 100 && bright(0.75, 0.6) > 100);
  for (const view of ["pressure", "divergence"]) await choose(page, "view", view).then(() => advance(page, 1)).then(() => shoot(page, `split-${view}`));
});

test("a download that fails blames the connection", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.route("**/*.wasm", (route) => route.abort());
  await page.goto(server.address);
  await says(page, "did not download");
});
