// Runs the benchmark in a worker, a batch at a time, and keeps only what ran in full view.

import { download, element, say } from "./dom.js";
import { showResults } from "./results.js";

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

/**
 * @param {Worker} worker
 * @param {import("./worker.js").Request} request
 * @returns {Promise<any>}
 */
function ask(worker, request) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.answer));
    worker.onerror = () => reject(new Error("this browser cannot run the benchmark in a worker"));
    worker.postMessage(request);
  });
}

/**
 * Does some work again until the tab has been visible for all of it. Hidden tabs are slowed.
 * @param {() => Promise<void>} work
 * @returns {Promise<number>} The attempts that were discarded.
 */
async function inFullView(work) {
  for (let discarded = 0; ; discarded++) {
    while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    let wasHidden = false;
    const note = () => (wasHidden = true);
    document.addEventListener("visibilitychange", note);
    await work();
    document.removeEventListener("visibilitychange", note);
    if (!wasHidden) return discarded;
  }
}

/** @param {Worker} worker */
async function measure(worker) {
  const [progress, state, save] = [element("progress", HTMLProgressElement), element("state", HTMLElement), element("save", HTMLButtonElement)];
  const [isTrial, name] = [new URLSearchParams(location.search).has("trial"), await device()];
  /** @type {string[]} */
  const batches = await ask(worker, { begin: { device: name, token: token(), isTrial } });
  let discarded = 0;
  for (const [batch, experiment] of batches.entries()) {
    Object.assign(progress, { max: batches.length, value: batch });
    state.textContent = `Measuring: ${experiment}, ${batch + 1} of ${batches.length}`;
    discarded += await inFullView(() => ask(worker, { batch }));
  }
  const { records, summary } = await ask(worker, {});
  const again = discarded > 0 ? ` ${discarded} of the batches ran while the tab was hidden, and were measured again.` : "";
  state.textContent = `${isTrial ? "A trial on" : "Measured on"} ${name}.${again}`;
  showResults(JSON.parse(summary));
  save.onclick = () => download("records.jsonl", records);
  save.hidden = false;
}

/** @param {(isMeasuring: boolean) => void} notify The scene must stand still meanwhile. */
export function wireMeasure(notify) {
  const [button, state] = [element("start", HTMLButtonElement), element("state", HTMLElement)];
  /** @type {(() => void) | undefined} */
  let stop;
  button.addEventListener("click", async () => {
    if (stop) {
      state.textContent = "Stopped.";
      return stop();
    }
    const [worker, label] = [new Worker(new URL("worker.js", import.meta.url), { type: "module" }), button.textContent];
    const awake = navigator.wakeLock?.request().catch(() => undefined);
    const show = (/** @type {boolean} */ isMeasuring) => {
      [button.textContent, element("progress", HTMLElement).hidden] = [isMeasuring ? "Stop" : label, !isMeasuring];
      notify(isMeasuring);
    };
    stop = () => {
      stop = undefined;
      worker.terminate();
      awake?.then((lock) => lock?.release());
      show(false);
    };
    // An earlier result must not pass for that of a run that was stopped.
    element("results", HTMLElement).replaceChildren();
    element("save", HTMLElement).hidden = true;
    show(true);
    await measure(worker).catch((cause) => {
      state.textContent = "The benchmark failed.";
      say(cause);
    });
    stop();
  });
}
