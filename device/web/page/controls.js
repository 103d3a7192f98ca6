// The buttons of Play.

import { PAPER } from "./claim.js";
import { download, element, say } from "./dom.js";
import { readPhoto } from "./photo.js";
import { followTilt } from "./tilt.js";

/** @param {import("./app.js").App} app */
function wirePictures(app) {
  const [{ player, settings }, file, empty] = [app, element("file", HTMLInputElement), element("empty", HTMLElement)];
  /**
   * @param {Uint8Array | undefined} photo
   * @param {boolean} isEmpty
   */
  async function show(photo, isEmpty) {
    Object.assign(player, { photo, isEmpty });
    empty.setAttribute("aria-pressed", String(isEmpty));
    await settings.set({}, true);
  }
  element("photo", HTMLElement).addEventListener("click", () => file.click());
  empty.addEventListener("click", () => app.do(() => show(player.photo, !player.isEmpty)));
  file.addEventListener("change", async () => {
    for (const chosen of file.files ?? []) await app.do(async () => show(new Uint8Array((await readPhoto(chosen)).data.buffer), false));
    file.value = "";
  });
}

/** @param {import("./app.js").App} app */
function wireTilt(app) {
  const button = element("tilt", HTMLElement);
  /** @type {AbortController | undefined} */
  let sensor;
  const stop = () => {
    sensor?.abort();
    [sensor, app.gravity] = [undefined, [0, 1]];
    button.setAttribute("aria-pressed", "false");
  };
  button.addEventListener("click", () => {
    if (sensor) return stop();
    sensor = new AbortController();
    button.setAttribute("aria-pressed", "true");
    followTilt((...gravity) => void (app.gravity = gravity), sensor.signal).catch((cause) => stop() ?? say(cause));
  });
}

/** @param {import("./app.js").App} app */
export function wireControls(app) {
  const { player, settings } = app;
  /** @type {Record<string, () => unknown>} */
  const actions = {
    restart: () => settings.set({}, true),
    pause: () => app.pause(!app.isPaused),
    clear: () => player.act("no-walls"),
    record() {
      download("played.json", player.scene.recording());
      const cut = player.scene.is_full() ? " It was too long, and holds only the first part." : "";
      say(`to replay it, run: eddylab simulate played.json${player.photo ? ". The file can hold your photo." : ""}${cut}`, 10);
    },
    earlier: () => download("played.json", player.earlier ?? ""),
    paper: () => settings.set(PAPER, true).then(() => app.pause(false)),
  };
  for (const [id, action] of Object.entries(actions)) element(id, HTMLElement).addEventListener("click", () => app.do(action));
  wirePictures(app);
  wireTilt(app);
}
