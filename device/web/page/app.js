// Runs the scene at 30 frames a second, between the user's changes to it.

import { Claim } from "./claim.js";
import { element, say, text } from "./dom.js";
import { Fingers } from "./fingers.js";
import { Player } from "./player.js";
import { SCENES, Settings } from "./settings.js";
import { showStatistics, TALLY } from "./statistics.js";

const FRAME = 1000 / 30;
/** The density that a finger adds a second, in its brightest channel, and the fuel. */
const [SOURCE, FUEL] = [7, 25];
/** The frames for which a photo stands still, and those from one fireball to the next. */
const [STILL, BURST] = [40, 150];
/** On a GPU, one frame in this many is timed and read back. */
const SAMPLE = 30;
const HINTS = {
  smoke: "Stir with any number of fingers.",
  gas: "Fingers add smoke, and stir it.",
  fire: "Fingers add burning fuel.",
  liquid: "Drag through the liquid, or tilt it.",
  snow: "Flick to throw a snowball.",
};

/** Fewer digits keep a recording short. @param {number} value */
const rounded = (value) => Math.round(1e4 * value) / 1e4;

/** From a place on the screen to one in the box. @param {number[]} place */
const inBox = ([x, y]) => [x, 1 - y].map((share) => rounded(Math.min(Math.max(share, 0), 1)));

/** @param {number} hue In degrees. */
function colour(hue) {
  return [0, 4, 2].map((n) => rounded(SOURCE * Math.min(Math.max(Math.abs(((hue / 60 + n) % 6) - 3) - 1, 0.05), 1)));
}

export class App {
  player = new Player();
  claim = new Claim();
  isPaused = false;
  /** No frame runs by itself. */
  isHeld = false;
  /** On the screen, as right and down. */
  gravity = [0, 1];
  #fingers = new Fingers(element("canvas", HTMLCanvasElement), element("cursor", HTMLElement));
  #still = 0;
  #due = 0;
  #waiting = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {import("./settings.js").Catalogue} catalogue */
  constructor(catalogue) {
    this.settings = new Settings(catalogue, (values, mustRestart) => this.#apply(values, mustRestart), (work) => this.do(work));
  }

  /**
   * Does some work after all that was asked for before, as a scene on a GPU takes one call at a time.
   * If it is refused, the page says why.
   * @template T
   * @param {() => T | Promise<T>} work
   * @returns {Promise<T | void>}
   */
  do(work) {
    this.#waiting++;
    const done = this.#queue.then(work).catch(say).finally(() => this.#waiting--);
    this.#queue = done;
    return done;
  }

  /**
   * @param {import("./settings.js").Values} values
   * @param {boolean} mustRestart
   */
  async #apply(values, mustRestart) {
    const [{ player }, matter] = [this, SCENES[values.scene]];
    await player.apply(values, mustRestart);
    if (player.frames === 0) this.#still = matter === "smoke" && player.photo && !player.isEmpty ? STILL : 0;
    this.#fingers.panels = player.panels;
    Object.assign(document.body.dataset, { matter, split: values.split, panels: player.panels, device: values.device });
    element("hint", HTMLElement).textContent = HINTS[matter];
    this.claim.follow(values, player.frames === 0);
    await this.#refresh(false);
  }

  /** @param {boolean} hasRun Frames have run since the last call. */
  async #refresh(hasRun) {
    const panels = JSON.parse(await this.player.scene.statistics());
    showStatistics(panels, this.player.device.label, this.player.isOnGpu ? 1 : this.player.frames);
    if (hasRun) this.claim.add(panels);
  }

  /** @param {import("./fingers.js").Finger} finger */
  async #use({ from, at, speed, hue, lifted }) {
    const [{ scene, tool }, path] = [this.settings.values, { from: inBox(from), to: inBox(at) }];
    this.#still = 0;
    if (scene === "snow") {
      if (lifted) await this.player.act({ snowball: { at: path.to, speed: [speed[0], -speed[1]].map(rounded) } });
    } else if (tool !== "smoke") {
      await this.player.act({ walls: [{ ...path, erases: tool === "eraser" }] });
    } else if (!this.isPaused) {
      await this.player.act({ touch: { ...path, source: SCENES[scene] === "fire" ? [FUEL, FUEL, FUEL] : colour(hue) } });
    }
  }

  async #step() {
    const { player } = this;
    const isSampled = player.frames % (player.isOnGpu ? SAMPLE : TALLY) === 0;
    await player.tilt([rounded(this.gravity[0]), -rounded(this.gravity[1])]);
    if (this.settings.values.scene === "fireball" && player.frames % BURST === BURST - 1) await player.act("again");
    await player.scene.step(isSampled || !player.isOnGpu);
    player.frames++;
    if (isSampled) await this.#refresh(true);
  }

  /** One frame. Walls can be drawn while it is paused. */
  advance() {
    return this.do(async () => {
      try {
        for (const finger of this.#fingers.take()) await this.#use(finger).catch(say);
        if (!this.isPaused && this.#still-- <= 0) await this.#step();
        this.player.draw(this.settings.values.view);
      } catch (cause) {
        const failure = this.player.device.failure();
        await this.settings.set(failure ? { device: "cpu" } : {}, true);
        say(failure ? `${failure}. The scene starts again on the CPU.` : `${text(cause)}. It starts again.`, 12);
      }
    });
  }

  /** @param {boolean} isPaused */
  pause(isPaused) {
    this.isPaused = isPaused;
    element("pause", HTMLElement).setAttribute("aria-pressed", String(isPaused));
    return this.#refresh(false);
  }

  /** @param {boolean} isMeasuring */
  holdFor(isMeasuring) {
    [this.isHeld, element("busy", HTMLElement).hidden] = [isMeasuring, !isMeasuring];
  }

  /** @param {number} now A device that cannot keep up runs slower, and skips nothing. */
  run(now) {
    requestAnimationFrame((later) => this.run(later));
    if (now < this.#due - 2 || this.isHeld || this.#waiting > 0) return;
    this.#due = Math.max(this.#due + FRAME, now);
    this.advance();
  }
}
