// The page in a real Firefox, whose clock is rounded to a millisecond.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { launch } from "puppeteer-core";

import { find, serve, TARGET } from "./browser.js";

test("it plays and measures, and no time reads zero", async (t) => {
  const server = await serve();
  t.after(server.close);
  const browser = await launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? find("firefox", "firefox-esr") });
  t.after(() => browser.close());
  const [page, faults] = [await browser.newPage(), []];
  page.on("pageerror", (error) => faults.push(error));
  await page.goto(`${server.address}?trial&grid=64&device=gpu`);
  // `waitForFunction` needs `eval`, which the page forbids.
  await page.waitForSelector("#badges span");
  await page.evaluate(() => new Promise((resolve) => setInterval(() => globalThis.eddylab && resolve(), 20)));
  assert.match(await page.$eval("#message", (own) => own.textContent), /WebGPU.*on the CPU instead/);
  await page.evaluate(() => Promise.all(Array.from({ length: 130 }, () => eddylab.advance())));
  await page.click("#solver-tab");
  await page.screenshot({ path: join(TARGET, "screenshots/firefox-solver.png") });
  const text = (id) => page.$eval(id, (own) => own.textContent);
  assert.match(await text("#statistics"), /advection <?\d.*ticks every/s);
  assert.doesNotMatch(await text("#statistics"), / 0\.00/);

  await page.click("#measure-tab");
  await page.click("#start");
  await page.waitForSelector("#save", { visible: true, timeout: 240_000 });
  await page.screenshot({ path: join(TARGET, "screenshots/firefox-measured.png") });
  assert.match(await text("#results"), /Firefox \d+/);
  const times = await page.$$eval("#results details td:nth-child(3)", (cells) => cells.map((cell) => parseFloat(cell.textContent)));
  assert(times.length > 0 && times.every((time) => time > 0), String(times));

  await page.click("#close");
  await page.select("#side", "64");
  await page.select("#budget", "16");
  await page.click("#tune");
  await page.waitForSelector(".answer", { visible: true, timeout: 240_000 });
  await page.screenshot({ path: join(TARGET, "screenshots/firefox-budget.png") });
  assert.match(await text("#results"), /use .* on the CPU.*GPU was left out.*WebGPU/s);
  assert(!(await page.$$eval("#results td", (cells) => cells.map((cell) => cell.textContent))).includes("0.0"));
  assert.deepEqual(faults, []);
});
