// What the user has chosen. The URL holds it, and the controls show it.

import { make } from "./dom.js";

/** @typedef {{ name: string, summary?: string }} Choice */
/** @typedef {{ methods: Choice[], guesses: Choice[], transfers: Choice[], advections: Choice[] }} Catalogue */
/** @typedef {keyof typeof DEFAULTS} Key */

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
  /** What the URL asked for that does not exist. @type {string[]} */
  ignored = [];
  /** @type {Record<Key, Choice[]>} */
  #choices;
  #apply;

  /**
   * @param {Catalogue} catalogue
   * @param {(values: typeof DEFAULTS) => boolean} apply Says whether it could take them.
   */
  constructor({ methods, guesses, transfers, advections }, apply) {
    const caps = plain(1, 2, 4, 8, 12, 20, 40, 80, 160);
    this.#apply = apply;
    this.#choices = {
      scene: plain(...Object.keys(SCENES)),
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
      advection: [{ name: "own", summary: "That of the scene" }, ...advections],
      transfer: transfers,
      snowgrid: plain(32, 48, 64, 96),
    };
    for (const key of KEYS) {
      const asked = new URLSearchParams(location.search).get(key);
      if (this.#choices[key].some(({ name }) => name === asked)) this.values[key] = String(asked);
      else if (asked !== null) this.ignored.push(key);
      this.#build(key);
    }
  }

  /** @param {Key} key */
  #build(key) {
    const control = document.querySelector(`[data-setting="${key}"]`);
    for (const { name, summary = "" } of this.#choices[key]) {
      control?.append(
        control instanceof HTMLSelectElement
          ? Object.assign(new Option(name), { title: summary })
          : make("label", Object.assign(make("input"), { type: "radio", name: key, value: name }), name),
      );
    }
    control?.addEventListener("change", ({ target }) => this.change({ [key]: /** @type {HTMLInputElement} */ (target).value }));
  }

  /**
   * Makes some changes, or none if the scene cannot take them.
   * @param {Partial<typeof DEFAULTS>} changes
   */
  change(changes) {
    const wanted = { ...this.values, ...changes };
    if (this.#apply(wanted)) this.values = wanted;
    else this.#apply(this.values);
    const url = new URL(location.href);
    for (const key of KEYS) {
      const [value, control] = [this.values[key], document.querySelector(`[data-setting="${key}"]`)];
      if (control instanceof HTMLSelectElement) control.value = value;
      control?.querySelectorAll("input").forEach((input) => (input.checked = input.value === value));
      if (value === DEFAULTS[key]) url.searchParams.delete(key);
      else url.searchParams.set(key, value);
    }
    history.replaceState(null, "", url);
  }
}
