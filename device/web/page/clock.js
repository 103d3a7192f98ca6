// The browser's clock, which may be rounded to a millisecond.

/** The seconds from one reading of the clock to the next that differs. A median ignores interruptions. */
export function tick() {
  const steps = [];
  for (let last = performance.now(); steps.length < 11; ) {
    const now = performance.now();
    if (now > last) steps.push(now - last);
    last = now;
  }
  return steps.sort((a, b) => a - b)[5] / 1e3;
}
