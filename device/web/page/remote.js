// The worker, from the page's side. Hidden tabs are slowed, so it is told when the tab has been.

/** The milliseconds that a throttled device is left to cool. */
const COOLING = 4000;

export class Remote {
  /** How many pieces of work ran hidden, and so are measured again. */
  discarded = 0;
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #stopped = new AbortController();
  #wasHidden = document.hidden;

  /** @param {(progress: import("./worker.js").Progress) => void} show */
  constructor(show = () => {}) {
    this.show = show;
    document.addEventListener("visibilitychange", () => (this.#wasHidden = true), { signal: this.#stopped.signal });
  }

  /** @param {import("./worker.js").Progress} progress */
  async #between(progress) {
    if (!this.#stopped.signal.aborted) this.show(progress);
    if (progress.waits) await new Promise((resolve) => setTimeout(resolve, COOLING));
    while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    this.discarded += Number(this.#wasHidden && !progress.waits);
    this.#worker.postMessage({ wasHidden: this.#wasHidden });
    this.#wasHidden = false;
  }

  /**
   * If it is stopped first, the answer is `undefined`.
   * @param {import("./worker.js").Request} request
   * @returns {Promise<any>}
   */
  ask(request) {
    return new Promise((resolve, reject) => {
      this.#stopped.signal.onabort = () => resolve(undefined);
      this.#worker.onmessage = ({ data }) => (data.progress ? this.#between(data.progress) : data.error ? reject(new Error(data.error)) : resolve(data.answer));
      this.#worker.onerror = () => reject(new Error("the benchmark's code did not download or start. Check the connection, and reload."));
      this.#worker.postMessage({ request });
    });
  }

  stop() {
    this.#worker.terminate();
    this.#stopped.abort();
  }
}
