// Fingers, a mouse, and the keyboard's stand-in for them, as shares of a panel.

/**
 * @typedef {object} Finger
 * @property {[number, number]} from Where it was at the last frame.
 * @property {[number, number]} at
 * @property {[number, number]} speed Smoothed, in panels a second.
 * @property {number} hue
 * @property {boolean} lifted It has left, and this is its last frame.
 */

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYBOARD = -1;
/** The share of a panel that an arrow key moves in a frame. */
const STRIDE = 0.02;

export class Fingers {
  /** How many panels the canvas shows. A finger on one is a finger on each. */
  panels = 1;
  /** @type {Map<number, Finger & { origin: [number, number] }>} */
  #down = new Map();
  /** The arrow keys that are down, and those that have been since the last frame. */
  #held = new Set();
  #tapped = new Set();
  /** @type {[number, number]} */
  #cursor = [0.5, 0.5];
  #hue = 20;
  #canvas;
  #ring;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement} ring It shows where the keyboard's finger is.
   */
  constructor(canvas, ring) {
    this.#canvas = canvas;
    this.#ring = ring;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      const [x, y] = this.#place(event);
      const [columns, rows] = this.#layout();
      // It stays with the panel that it landed on.
      this.#land(event.pointerId, [x, y], [Math.min(Math.floor(x), columns - 1), Math.min(Math.floor(y), rows - 1)]);
    });
    canvas.addEventListener("pointermove", (event) => {
      const [finger, [x, y]] = [this.#down.get(event.pointerId), this.#place(event)];
      if (finger && !finger.lifted) finger.at = [x - finger.origin[0], y - finger.origin[1]];
    });
    canvas.addEventListener("pointerup", (event) => this.#lift(event.pointerId));
    canvas.addEventListener("pointercancel", (event) => this.#lift(event.pointerId));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("keydown", (event) => {
      if (event.key in ARROWS) [this.#held, this.#tapped].forEach((keys) => keys.add(event.key));
      else if (event.key !== " ") return;
      else if (!event.repeat) this.#land(KEYBOARD, this.#cursor, [0, 0]);
      event.preventDefault();
    });
    canvas.addEventListener("keyup", (event) => (event.key === " " ? this.#lift(KEYBOARD) : this.#held.delete(event.key)));
    canvas.addEventListener("blur", () => {
      this.#held.clear();
      this.#lift(KEYBOARD);
    });
  }

  /** @returns {[number, number]} The panels along x and y. */
  #layout() {
    return this.#canvas.clientWidth > this.#canvas.clientHeight ? [this.panels, 1] : [1, this.panels];
  }

  /**
   * @param {PointerEvent} event
   * @returns {[number, number]} In panels from the canvas's corner.
   */
  #place(event) {
    const [box, [columns, rows]] = [this.#canvas.getBoundingClientRect(), this.#layout()];
    return [((event.clientX - box.left) / box.width) * columns, ((event.clientY - box.top) / box.height) * rows];
  }

  /**
   * @param {number} id
   * @param {[number, number]} place
   * @param {[number, number]} origin
   */
  #land(id, [x, y], origin) {
    /** @type {[number, number]} */
    const at = [x - origin[0], y - origin[1]];
    this.#down.set(id, { from: at, at, speed: [0, 0], hue: this.#hue, lifted: false, origin });
    this.#hue = (this.#hue + 137.5) % 360;
  }

  /** @param {number} id */
  #lift(id) {
    const finger = this.#down.get(id);
    if (finger) finger.lifted = true;
  }

  #moveCursor() {
    for (const key of new Set([...this.#held, ...this.#tapped])) {
      const [[x, y], [right, down]] = [this.#cursor, ARROWS[key]];
      this.#cursor = [Math.min(Math.max(x + STRIDE * right, 0), 1), Math.min(Math.max(y + STRIDE * down, 0), 1)];
    }
    this.#tapped.clear();
    const [finger, [columns, rows]] = [this.#down.get(KEYBOARD), this.#layout()];
    if (finger) finger.at = this.#cursor;
    Object.assign(this.#ring.style, { left: `${(100 * this.#cursor[0]) / columns}%`, top: `${(100 * this.#cursor[1]) / rows}%` });
  }

  /**
   * The fingers of one frame. Even the briefest tap is in one.
   * @returns {Finger[]}
   */
  take() {
    this.#moveCursor();
    return [...this.#down].map(([id, finger]) => {
      const smoothed = (/** @type {number} */ axis) => (finger.speed[axis] + 30 * (finger.at[axis] - finger.from[axis])) / 2;
      finger.speed = [smoothed(0), smoothed(1)];
      const taken = { ...finger };
      finger.from = finger.at;
      if (finger.lifted) this.#down.delete(id);
      return taken;
    });
  }
}
