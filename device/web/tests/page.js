// What the tests of the page in Chromium share. Screenshots go to target/screenshots.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { launch, PHONE, serve, TARGET, WEBGPU } from "./browser.js";

export const [server, browser] = await Promise.all([serve(), launch(...WEBGPU)]);
export const folder = mkdtempSync(join(tmpdir(), "eddylab-"));
after(async () => {
  await browser.close();
  server.close();
  rmSync(folder, { recursive: true });
});

export const command = (line) => String(execFileSync(join(TARGET, "debug/eddylab"), line.split(" "), { cwd: folder, stdio: ["ignore", "pipe", "pipe"] }));
export const shoot = (page, name) => page.screenshot({ path: join(TARGET, `screenshots/${name}.png`) });
export const says = (page, words) => page.locator("#message", { hasText: words }).waitFor();

/** Keeps each message until the next, so that a slow machine cannot miss one. */
const LASTING_MESSAGES = `{
  const real = setTimeout;
  globalThis.setTimeout = (task, delay, ...rest) => (delay >= 5000 ? 0 : real(task, delay, ...rest));
}`;

/** Opens the page, and holds its clock, so that frames run only when `advance` asks. */
export async function open(t, query = "", { options = PHONE, script, own = browser } = {}) {
  const context = await own.newContext(options);
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => (message.type() === "error" || /WGSL|Invalid/.test(message.text())) && !/Failed to load resource/.test(message.text()) && faults.push(message.text()));
  context.on("request", (request) => request.url().includes(server.address) || request.url().startsWith("data:") || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  context.setDefaultTimeout(120_000);
  await page.addInitScript(LASTING_MESSAGES);
  if (script) await page.addInitScript(script);
  await page.goto(server.address + query);
  await page.waitForFunction(() => globalThis.eddylab);
  await page.evaluate(() => Object.assign(eddylab, { isHeld: true }).do(() => eddylab.settings.set({}, true)));
  return page;
}

export const advance = (page, frames) =>
  page.evaluate((count) => Promise.all(Array.from({ length: count }, () => eddylab.advance())), frames);

/** Waits for what the controls have asked for. */
export const settle = (page) => page.evaluate(() => eddylab.do(() => {}));
export const statistics = async (page) => JSON.parse(await page.evaluate(() => eddylab.do(() => eddylab.player.scene.statistics())));

/** Changes a setting through its control, in whichever tab that is. */
export async function choose(page, key, value) {
  const control = page.locator(`[data-setting=${key}]`);
  await page.click(`#${await control.evaluate((own) => own.closest("section").id)}-tab`);
  await ((await control.locator("input").count()) > 0 ? control.locator(`label:has([value="${value}"])`).click() : control.selectOption(value));
  await settle(page);
}

/** The RGBA of a PNG, decoded by the browser. */
export const decode = (page, png, side = 128) =>
  page.evaluate(async ([text, side]) => {
    const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]));
    const context = new OffscreenCanvas(side, side).getContext("2d");
    context.drawImage(bitmap, 0, 0, side, side);
    return [...context.getImageData(0, 0, side, side).data];
  }, [png.toString("base64"), side]);

/** What the user sees of the canvas: the colour at a place, and the middle of what is bright. */
export async function look(page) {
  await page.evaluate(() => ["badges", "message"].forEach((id) => (document.getElementById(id).style.opacity = 0)));
  const pixels = await decode(page, await page.locator("#frame").screenshot());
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
export async function fingers(page) {
  const [session, box] = [await page.context().newCDPSession(page), await page.locator("#canvas").boundingBox()];
  return (type, ...places) =>
    session
      .send("Input.dispatchTouchEvent", { type: `touch${type}`, touchPoints: places.map(([x, y], id) => ({ id, x: box.x + x * box.width, y: box.y + y * box.height })) })
      .then(() => page.evaluate(() => new Promise(requestAnimationFrame)));
}

export async function saved(page, button) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
  await file.saveAs(join(folder, file.suggestedFilename()));
  return readFileSync(join(folder, file.suggestedFilename()), "utf8");
}

/** A picture that is red above and blue below, with green in its top right quarter. */
export async function upload(page, [width, height], type, change = (bytes) => bytes) {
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

/** Runs a benchmark from its button, and returns its records. */
export async function benchmark(page, button, during = async () => {}) {
  await page.click("#measure-tab");
  await page.click(button);
  await during();
  await page.locator("#save, #state:text('failed')").filter({ visible: true }).waitFor({ timeout: 400_000 });
  assert.doesNotMatch(await page.textContent("#state"), /failed/);
  await shoot(page, `result-${button.slice(1)}`);
  return (await saved(page, "#save")).trim().split("\n").map(JSON.parse);
}
