// Which way is down, from the phone's orientation.

/** A browser that has no sensor says nothing at all, so it is given this many milliseconds. */
const PATIENCE = 1500;

/** How far the screen has turned from the sensors' upright, in degrees. */
function screenAngle() {
  // An iPad's screen counts from landscape and its sensors from portrait, as the older
  // `window.orientation` does. It calls itself a Mac, but no Mac has a touch screen.
  const isIpad = /iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
  const angle = screen.orientation?.angle ?? 0;
  return isIpad ? (window.orientation ?? angle - 90) : angle;
}

/**
 * Where gravity points on the screen, as right and down. A phone that lies flat has none there.
 * @param {number} beta The tilt from flat towards upright, in degrees.
 * @param {number} gamma The roll to the right.
 * @returns {[number, number]}
 */
function gravity(beta, gamma) {
  const [pitch, roll, turn] = [beta, gamma, screenAngle()].map((degrees) => (degrees * Math.PI) / 180);
  const [right, down] = [Math.cos(pitch) * Math.sin(roll), Math.sin(pitch)];
  return [right * Math.cos(turn) + down * Math.sin(turn), down * Math.cos(turn) - right * Math.sin(turn)];
}

/**
 * Follows the sensor until `stop` aborts. It must be called from a tap, for iOS to ask.
 * @param {(right: number, down: number) => void} turn
 * @param {AbortSignal} stop
 */
export async function followTilt(turn, stop) {
  if (!isSecureContext) throw new Error("tilt needs a page that comes over HTTPS, or from localhost.");
  const sensor = /** @type {{ requestPermission?: () => Promise<string> } | undefined} */ (globalThis.DeviceOrientationEvent);
  const answer = await sensor?.requestPermission?.().catch(() => "denied");
  if (answer === "denied") throw new Error("the motion sensor was refused. Allow it in the browser's settings for this site, and reload.");
  await new Promise((resolve, reject) => {
    const listen = (/** @type {DeviceOrientationEvent} */ { beta, gamma }) => {
      if (beta !== null && gamma !== null) resolve(turn(...gravity(beta, gamma)));
    };
    addEventListener("deviceorientation", listen, { signal: stop });
    setTimeout(() => reject(new Error("this device gives no tilt: it has no motion sensor, or the browser blocks it.")), PATIENCE);
  });
}
