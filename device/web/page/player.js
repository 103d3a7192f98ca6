// The running scene, and what outlives a restart: the photo, the walls and the tilt.

import { element, say } from "./dom.js";
import { Playground } from "./eddylab.js";
import { openDisplay } from "./display.js";
import { loadGpu } from "./modules.js";
import { SCENES } from "./settings.js";

/** @typedef {import("./settings.js").Values} Values */
/** @typedef {{ from: number[], to: number[], erases: boolean }} Wall */
/** @typedef {Omit<Playground, "pixels" | "draw">} Scene */
/**
 * @typedef {object} Device
 * @property {string} label
 * @property {(start: string, photo?: Uint8Array) => Scene} open
 * @property {(scene: Scene, view: string, panels: number) => void} draw
 * @property {() => string | undefined} failure
 */

/** @returns {Promise<Device>} */
async function openGpu() {
  const [{ module, label }, canvas] = [await loadGpu(), element("gpu-canvas", HTMLCanvasElement)];
  const display = new module.Display(canvas);
  return {
    label,
    open: (start, photo) => new module.Playground(start, photo),
    draw: (scene, view) => /** @type {import("./eddylab_gpu.js").Playground} */ (scene).draw(display, canvas.clientWidth, canvas.clientHeight, view),
    failure: module.failure,
  };
}

/**
 * The start of a recording and the second solver, from some settings.
 * @param {Values} values
 * @param {boolean} isEmpty The smoke has no picture of its own.
 */
function plan({ scene, grid, split, method, guess, cap, method2, guess2, cap2, advection, transfer, snowgrid }, isEmpty) {
  if (scene === "snow") return { start: { scene, side: Number(snowgrid) }, solver: { name: `${transfer}:spline=quadratic`, iterations: 1 } };
  const scheme = SCENES[scene] === "liquid" ? `${transfer}:spline=linear` : advection.replace("own", "") || null;
  return {
    start: { scene: scene === "smoke" ? (isEmpty ? "empty" : "dissolve") : scene, side: Number(grid), scheme },
    solver: { name: `${method}+${guess}`, iterations: Number(cap) },
    rival: split === "on" ? JSON.stringify({ name: `${method2}+${guess2}`, iterations: Number(cap2) }) : undefined,
  };
}

export class Player {
  /** RGBA8 pixels of a square. @type {Uint8Array | undefined} */
  photo;
  isEmpty = false;
  panels = 1;
  /** Since the start. */
  frames = 0;
  /** The recording that the last restart ended, if a finger had a part in it. @type {string | undefined} */
  earlier;
  /** @type {Wall[]} */
  #walls = [];
  #gravity = [0, -1];
  #isTouched = false;
  /** What is running, as JSON. */
  #running = { start: "", solver: "", rival: "" };
  /** @type {Device} */
  #cpu = {
    label: "CPU",
    open: (start, photo) => new Playground(start, photo),
    draw: openDisplay(element("canvas", HTMLCanvasElement)),
    failure: () => undefined,
  };
  /** @type {Device | undefined} */
  #gpu;
  device = this.#cpu;
  /** @type {Scene | undefined} */
  #scene;

  get scene() {
    if (!this.#scene) throw new Error("no scene is running");
    return this.#scene;
  }

  get isOnGpu() {
    return this.device !== this.#cpu;
  }

  /** @param {Values} values */
  async #choose({ device, scene }) {
    if (device === "cpu") return this.#cpu;
    if (["liquid", "snow"].includes(SCENES[scene])) throw new Error("liquids and snow run only on the CPU here");
    if (!this.#gpu || this.#gpu.failure()) this.#gpu = await openGpu();
    return this.#gpu;
  }

  /**
   * Follows some settings, and starts again if they need it. If they are refused, nothing changes.
   * @param {Values} values
   */
  async apply(values, mustRestart = false) {
    const [device, { start, solver, rival }] = [await this.#choose(values), plan(values, this.isEmpty || Boolean(this.photo))];
    const wanted = { start: JSON.stringify(start), solver: JSON.stringify(solver), rival: rival ?? "" };
    if (mustRestart || device !== this.device || wanted.start !== this.#running.start) {
      const scene = device.open(JSON.stringify({ ...start, solver }), values.scene === "smoke" && !this.isEmpty ? this.photo : undefined);
      try {
        if (values.scene !== "snow" && this.#walls.length > 0) await scene.act(JSON.stringify({ walls: this.#walls }));
        await scene.act(JSON.stringify({ tilt: this.#gravity }));
        await scene.set_rival(rival);
      } catch (cause) {
        scene.free();
        throw cause;
      }
      this.#replace(scene, device);
    } else {
      if (wanted.rival !== this.#running.rival) await this.scene.set_rival(rival);
      if (wanted.solver !== this.#running.solver) await this.scene.act(JSON.stringify({ solver }));
    }
    [this.#running, this.panels] = [wanted, rival ? 2 : 1];
  }

  /**
   * @param {Scene} scene
   * @param {Device} device
   */
  #replace(scene, device) {
    if (this.#isTouched) {
      this.earlier = this.scene.recording();
      element("earlier", HTMLElement).hidden = false;
      say("a new recording begins. “Save earlier” has the last one.", 3);
    }
    this.#scene?.free();
    [this.#scene, this.device, this.frames, this.#isTouched] = [scene, device, 0, false];
  }

  /** @param {{ touch?: object, snowball?: object, walls?: Wall[], tilt?: number[] } | "no-walls" | "again"} event */
  async act(event) {
    await this.scene.act(JSON.stringify(event));
    if (event === "no-walls") this.#walls = [];
    if (typeof event === "string") return;
    this.#walls.push(...(event.walls ?? []));
    this.#gravity = event.tilt ?? this.#gravity;
    this.#isTouched = true;
  }

  /** @param {number[]} gravity */
  async tilt(gravity) {
    if (String(gravity) !== String(this.#gravity)) await this.act({ tilt: gravity });
  }

  /** @param {string} view */
  draw(view) {
    this.device.draw(this.scene, view, this.panels);
  }
}
