// The Measure tab: starts a benchmark, shows its progress, and keeps its result.

import { element, make, text } from "./dom.js";
import { Remote } from "./remote.js";
import { showResult, when } from "./results.js";
import { keep, kept } from "./store.js";

/** Stop does nothing for this many milliseconds, so that a double tap cannot reach it. */
const GUARD = 800;
const NAMES = { budget: "Budget", claims: "Paper" };

/** A random word that tells this device's records from another's of the same make. */
function token() {
  const fresh = String(Math.random());
  try {
    localStorage.setItem("eddylab", localStorage.getItem("eddylab") ?? fresh);
    return localStorage.getItem("eddylab") ?? fresh;
  } catch {
    return fresh;
  }
}

/** The browser and the system, as far as the browser tells. */
async function device() {
  const agent = navigator.userAgent;
  const browser = ["Firefox", "FxiOS", "Edg", "CriOS", "Chrome", "Version"].map((name) => agent.match(`${name}/\\d+`)?.[0]).find(Boolean);
  // Chrome on every Android phone calls itself "Android 10; K", and tells the model only when asked.
  const hints = /** @type {{ userAgentData?: { getHighEntropyValues: (keys: string[]) => Promise<{ model?: string }> } }} */ (navigator).userAgentData;
  const told = await hints?.getHighEntropyValues(["model"]).catch(() => undefined);
  const system = element("model", HTMLInputElement).value.trim() || told?.model || agent.match(/\(([^)]*)\)/)?.[1] || "some system";
  return `${browser?.replace("Version", "Safari").replace("/", " ") ?? "A browser"} on ${system}`;
}

/** Adds a button that opens a finished result, in place of that of an earlier one. @param {import("./results.js").Result} result */
function offer(result) {
  const button = Object.assign(make("button", `${NAMES[result.kind]} result of ${when(result)}`), { id: `last-${result.kind}`, onclick: () => showResult(result) });
  document.getElementById(button.id)?.remove();
  element("kept", HTMLElement).append(button);
}

/**
 * @param {"budget" | "claims"} kind
 * @param {Remote} remote
 * @returns {Promise<string>} How it ended.
 */
async function measure(kind, remote) {
  const machine = { device: await device(), token: token(), isTrial: new URLSearchParams(location.search).has("trial") };
  const [budget, side] = ["budget", "side"].map((id) => Number(element(id, HTMLSelectElement).value));
  const answer = await remote.ask({ kind, machine, goal: { scene: "obstacles", side, budget: budget / 1e3 } });
  if (!answer) return "Stopped, so this run has no result.";
  const result = { version: 1, kind, finished: Date.now(), device: machine.device, discarded: remote.discarded, ...answer };
  const ending = await keep(result).then(() => "Done.", () => "Done. This browser cannot keep the result, so save it before you reload.");
  offer(result);
  showResult(result);
  return ending;
}

/** @param {(isMeasuring: boolean) => void} notify */
export function wireMeasure(notify) {
  const [progress, state, stop] = [element("progress", HTMLProgressElement), element("state", HTMLElement), element("stop", HTMLButtonElement)];
  const starts = { budget: element("tune", HTMLButtonElement), claims: element("start", HTMLButtonElement) };
  const show = (/** @type {boolean} */ isMeasuring) => {
    Object.values(starts).forEach((button) => (button.disabled = isMeasuring));
    [element("running", HTMLElement).hidden, element("kept", HTMLElement).hidden] = [!isMeasuring, isMeasuring];
    notify(isMeasuring);
  };
  element("budget", HTMLElement).append(...[0.5, 1, 2, 4, 8, 16].map((time) => new Option(`${time} ms`, String(time), false, time === 2)));
  element("side", HTMLElement).append(...[32, 64, 128, 256, 512].map((side) => new Option(`${side}²`, String(side), false, side === 128)));
  for (const kind of /** @type {const} */ (["budget", "claims"])) {
    starts[kind].addEventListener("click", async () => {
      const remote = new Remote(({ share, doing }) => ([progress.value, state.textContent] = [share, `${doing}…`]));
      const awake = navigator.wakeLock?.request().catch(() => undefined);
      [progress.value, state.textContent, stop.disabled, stop.onclick] = [0, "Starting…", true, () => remote.stop()];
      setTimeout(() => (stop.disabled = false), GUARD);
      show(true);
      state.textContent = await measure(kind, remote).catch((cause) => `It failed: ${text(cause)}`);
      remote.stop();
      awake?.then((lock) => lock?.release());
      show(false);
    });
  }
  const restore = (/** @type {import("./results.js").Result} */ result) => {
    offer(result);
    if (location.hash === `#${result.kind}`) showResult(result);
  };
  // A private window may have no storage, and then has no results either.
  kept().then((results) => results.forEach(restore), () => {});
}
