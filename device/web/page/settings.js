// What the user has chosen. The URL holds it, and the controls show it.

import { element, make, say, text } from "./dom.js";

/** @typedef {{ name: string, summary?: string }} Choice */
/** @typedef {{ methods: Choice[], guesses: Choice[], transfers: Choice[], advections: Choice[] }} Catalogue */
/** @typedef {typeof DEFAULTS} Values */
/** @typedef {keyof Values} Key */

/** What each scene is made of. @type {Record<string, "smoke" | "gas" | "fire" | "liquid" | "snow">} */
export const SCENES = {
  smoke: "smoke",
  plume: "gas",
  wake: "gas",
  torch: "fire",
  fireball: "fire",
  "dam-break": "liquid",
  drop: "liquid",
  tank: "liquid",
  snow: "snow",
};

const DEFAULTS = {
  scene: "smoke",
  device: "cpu",
  tool: "smoke",
  view: "smoke",
  grid: "128",
  method: "auto",
  guess: "previous",
  cap: "4",
  split: "off",
  method2: "jacobi",
  guess2: "zero",
  cap2: "20",
  advection: "own",
  transfer: "mls",
  snowgrid: "48",
};
const KEYS = /** @type {Key[]} */ (Object.keys(DEFAULTS));

/** @param {(string | number)[]} names */
const plain = (...names) => names.map((name) => ({ name: String(name) }));

export class Settings {
  values = { ...DEFAULTS };
  /** @type {Record<Key, Choice[]>} */
  #choices;
  #apply;

  /**
   * @param {Catalogue} catalogue
   * @param {(values: Values, mustRestart: boolean) => Promise<void>} apply It changes nothing if it fails.
   * @param {(work: () => Promise<void>) => unknown} schedule Runs the change that a control asks for.
   */
  constructor({ methods, guesses, transfers, advections }, apply, schedule) {
    const caps = plain(1, 2, 4, 8, 12, 20, 40, 80, 160);
    this.#apply = apply;
    this.#choices = {
      scene: plain(...Object.keys(SCENES)),
      device: plain("cpu", "gpu"),
      tool: plain("smoke", "wall", "eraser"),
      view: plain("smoke", "pressure", "divergence"),
      grid: plain(32, 64, 96, 128, 192, 256, 384),
      method: methods,
      guess: guesses,
      cap: caps,
      split: plain("off", "on"),
      method2: methods,
      guess2: guesses,
      cap2: caps,
      advection: [{ name: "own", summary: "The scene's own way to carry the smoke along" }, ...advections],
      transfer: transfers,
      snowgrid: plain(32, 48, 64, 96),
    };
    for (const key of KEYS) {
      const control = document.querySelector(`[data-setting="${key}"]`);
      const option = (/** @type {Choice} */ { name }) =>
        control instanceof HTMLSelectElement ? new Option(name) : make("label", Object.assign(make("input"), { type: "radio", name: key, value: name }), name);
      control?.append(...this.#choices[key].map(option));
      control?.addEventListener("change", ({ target }) => {
        const changes = { [key]: /** @type {HTMLInputElement} */ (target).value };
        schedule(() => this.set(changes).catch((cause) => say(`${text(cause)}. Nothing has changed.`)));
      });
    }
  }

  /** Follows the address as far as it can, and says what runs in place of the rest. */
  async start() {
    const [query, faults] = [new URLSearchParams(location.search), /** @type {string[]} */ ([])];
    /** @type {Partial<Values>} */
    const asked = {};
    for (const key of KEYS.filter((own) => query.has(own))) {
      if (this.#choices[key].some(({ name }) => name === query.get(key))) asked[key] = String(query.get(key));
      else faults.push(`there is no such ${key}`);
    }
    const { method, guess, cap, split } = DEFAULTS;
    for (const attempt of [asked, { ...asked, device: "cpu" }, { ...asked, device: "cpu", method, guess, cap, split }, {}]) {
      if (await this.set(attempt).then(() => true, (cause) => void faults.push(text(cause)))) break;
    }
    const now = this.values;
    const running = `${now.scene}${now.scene === "snow" ? "" : ` with ${now.method}+${now.guess} × ${now.cap}`} on the ${now.device.toUpperCase()}`;
    if (faults.length > 0) say(`the address could not be followed: ${[...new Set(faults)].join("; ")}. This is ${running} instead.`, 30);
  }

  /**
   * Makes some changes. If the scene cannot take them, it makes none and fails.
   * @param {Partial<Values>} changes
   */
  async set(changes, mustRestart = false) {
    try {
      await this.#apply({ ...this.values, ...changes }, mustRestart);
      Object.assign(this.values, changes);
    } finally {
      this.#show();
    }
  }

  #show() {
    const url = new URL(location.href);
    for (const key of KEYS) {
      const [value, control] = [this.values[key], document.querySelector(`[data-setting="${key}"]`)];
      if (control instanceof HTMLSelectElement) control.value = value;
      control?.querySelectorAll("input").forEach((input) => (input.checked = input.value === value));
      if (value === DEFAULTS[key]) url.searchParams.delete(key);
      else url.searchParams.set(key, value);
    }
    history.replaceState(null, "", url);
    const [matter, isSplit] = [SCENES[this.values.scene], this.values.split === "on"];
    /** @type {Key[]} */
    const solvers = matter === "snow" ? [] : isSplit ? ["method", "guess", "method2", "guess2"] : ["method", "guess"];
    const explained = [...solvers, /** @type {Key} */ (["snow", "liquid"].includes(matter) ? "transfer" : "advection")];
    const chosen = new Set(explained.flatMap((key) => this.#choices[key].filter(({ name }) => name === this.values[key])));
    element("about", HTMLElement).replaceChildren(...[...chosen].flatMap(({ name, summary = "" }) => [make("dt", name), make("dd", text(summary))]));
  }
}
