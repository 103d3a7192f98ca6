// Starts the page.

import { App } from "./app.js";
import { wireControls } from "./controls.js";
import { say } from "./dom.js";
import { wireMeasure } from "./measure.js";
import { loadCpu } from "./modules.js";
import { wireTabs } from "./tabs.js";

async function start() {
  const cpu = await loadCpu();
  say("");
  const app = new App(JSON.parse(cpu.catalogue()));
  await app.settings.start();
  wireTabs();
  wireControls(app);
  wireMeasure((isMeasuring) => app.holdFor(isMeasuring));
  // For the browser's console, and for tests.
  Object.assign(globalThis, { eddylab: app });
  app.run(performance.now());
}

start().catch((cause) => say(cause, Infinity));
