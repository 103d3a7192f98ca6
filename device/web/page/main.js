// Wires the page to the playground, and runs it at 30 frames a second.

import { openDisplay } from "./display.js";
import { download, element, say } from "./dom.js";
import load, { catalogue, Playground } from "./eddylab.js";
import { Fingers } from "./fingers.js";
import { wireMeasure } from "./measure.js";
import { readPhoto } from "./photo.js";
import { SCENES, Settings } from "./settings.js";
import { showStatistics, TALLY } from "./statistics.js";
import { wireTabs } from "./tabs.js";
import { followTilt } from "./tilt.js";

const FRAME = 1000 / 30;
/** The density that a finger adds a second, in its brightest channel. */
const SOURCE = 7;
const HINTS = {
  smoke: "Stir with any number of fingers.",
  gas: "Fingers add smoke, and stir it.",
  fire: "Fingers add burning fuel.",
  liquid: "Drag through the liquid, or tilt it.",
  snow: "Flick to throw a snowball.",
};
/** The paper's method beside its baseline, on its grid. */
const PAPER = { scene: "smoke", advection: "own", grid: "64", split: "on", method: "gauss-seidel", guess: "advected", cap: "20", method2: "jacobi", guess2: "zero", cap2: "80" };

/** @param {number} hue In degrees. */
function colour(hue) {
  const channel = (/** @type {number} */ n) => Math.min(Math.max(Math.abs(((hue / 60 + n) % 6) - 3) - 1, 0.05), 1);
  return Float64Array.from([0, 4, 2], (n) => SOURCE * channel(n));
}

/**
 * Does something that may be refused, says why if it is, and returns whether it was done.
 * @param {() => void} work
 */
function attempt(work) {
  try {
    work();
    return true;
  } catch (cause) {
    say(cause);
    return false;
  }
}

/**
 * @param {string} id
 * @param {(button: HTMLButtonElement) => void} work
 */
function onClick(id, work) {
  const button = element(id, HTMLButtonElement);
  button.addEventListener("click", () => attempt(() => work(button)));
}

/**
 * Presses a button or lets it go, and returns whether it is down.
 * @param {HTMLButtonElement} button
 */
function toggle(button, isDown = button.getAttribute("aria-pressed") !== "true") {
  button.setAttribute("aria-pressed", String(isDown));
  return isDown;
}

class App {
  playground = new Playground();
  isPaused = false;
  isMeasuring = false;
  /** What `eddylab simulate` must start the smoke from, to replay the touches. */
  origin = "dissolve";
  #canvas = element("canvas", HTMLCanvasElement);
  #fingers = new Fingers(this.#canvas, element("cursor", HTMLElement));
  #draw = openDisplay(this.#canvas, this.playground);
  #flags = "";
  #frames = 0;
  #due = 0;
  settings = new Settings(JSON.parse(catalogue()), (values) => attempt(() => this.#show(values)));

  /** @param {Settings["values"]} values */
  #show({ scene, grid, split, method, guess, cap, method2, guess2, cap2, advection, transfer, snowgrid }) {
    const matter = SCENES[scene];
    const scheme = matter === "liquid" ? `${transfer}:spline=linear` : advection.replace("own", "");
    const panels = scene !== "snow" && split === "on" ? 2 : 1;
    const backends = [`${method}+${guess}`, `${method2}+${guess2}`].slice(0, panels);
    if (scene === "snow") this.playground.show_snow(Number(snowgrid), transfer);
    else this.playground.show_flow(scene, scheme, Number(grid), backends, Uint32Array.from([cap, cap2], Number));
    this.#fingers.panels = panels;
    Object.assign(document.body.dataset, { matter, split, panels });
    this.#flags = scheme && ` --${matter === "liquid" ? "transfer" : "advection"} ${scheme}`;
    element("hint", HTMLElement).textContent = HINTS[matter];
  }

  /** The touches, with the command that replays them. */
  script() {
    const { scene } = this.settings.values;
    return this.playground.script((scene === "smoke" ? this.origin : scene) + this.#flags);
  }

  /** @param {import("./fingers.js").Finger} finger */
  #use({ from, at, speed, hue, lifted }) {
    const { scene, tool } = this.settings.values;
    if (scene === "snow") {
      if (lifted) this.playground.throw_snowball(...at, ...speed);
    } else if (tool === "smoke") {
      if (!this.isPaused) this.playground.touch(Float64Array.of(...from, ...at), colour(hue));
    } else {
      this.playground.wall(...from, ...at, tool === "wall");
    }
  }

  /** One frame. Walls can be drawn while it is paused. */
  advance() {
    for (const finger of this.#fingers.take()) attempt(() => this.#use(finger));
    if (!this.isPaused && !attempt(() => this.playground.step())) attempt(() => this.playground.restart());
    if (!this.isPaused && this.#frames++ % TALLY === 0) showStatistics(JSON.parse(this.playground.statistics()), this.#frames);
    attempt(() => this.#draw(this.settings.values.view, this.#fingers.panels));
  }

  /** @param {number} now A device that cannot keep up runs slower, and skips nothing. */
  run(now) {
    requestAnimationFrame((later) => this.run(later));
    if (now < this.#due - 2 || this.isMeasuring) return;
    this.#due = Math.max(this.#due + FRAME, now);
    this.advance();
  }
}

/** @param {App} app */
function wirePlay(app) {
  const [{ playground }, file, empty] = [app, element("file", HTMLInputElement), element("empty", HTMLButtonElement)];
  let sensor = new AbortController();
  onClick("restart", () => playground.restart());
  onClick("pause", (button) => (app.isPaused = toggle(button)));
  onClick("clear", () => playground.clear_walls());
  onClick("script", () => download("touches.csv", app.script()));
  onClick("photo", () => file.click());
  onClick("empty", () => {
    app.origin = toggle(empty) ? "empty" : "dissolve";
    playground.set_default(app.origin === "dissolve");
  });
  onClick("paper", () => {
    app.settings.change(PAPER);
    playground.restart();
    say("show the divergence to see what each leaves.");
  });
  onClick("tilt", (button) => {
    const stop = () => {
      sensor.abort();
      toggle(button, false);
      playground.tilt(0, 1);
    };
    if (!toggle(button)) return stop();
    sensor = new AbortController();
    followTilt((right, down) => playground.tilt(right, down), sensor.signal).catch((cause) => stop() ?? say(cause));
  });
  file.addEventListener("change", async () => {
    try {
      for (const chosen of file.files ?? []) {
        const { data, width, height } = await readPhoto(chosen);
        playground.set_photo(new Uint8Array(data.buffer), width, height);
        toggle(empty, false);
        app.origin = "dissolve --image PHOTO";
      }
    } catch (cause) {
      say(cause);
    }
    file.value = "";
  });
}

async function start() {
  await load();
  say("");
  const app = new App();
  app.settings.change({});
  if (app.settings.ignored.length > 0) say(`the address asks for a ${app.settings.ignored.join(", ")} that does not exist, so the default is used.`);
  wireTabs();
  wirePlay(app);
  wireMeasure((isMeasuring) => (app.isMeasuring = isMeasuring));
  // For the browser's console, and for tests.
  Object.assign(globalThis, { eddylab: app });
  app.run(performance.now());
}

start().catch((cause) =>
  say(`the page cannot start (${cause}). It needs Safari 16.4, Chrome 108 or Firefox 121, and must come from a web server.`, 1e6),
);
