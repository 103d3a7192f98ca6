// The browser's clock, which may be rounded to a millisecond.

/** The seconds from one reading of the clock to the next that differs. */
export function tick() {
  const start = performance.now();
  let last = start;
  for (let changes = 0; changes < 10; ) {
    const now = performance.now();
    if (now > last) [last, changes] = [now, changes + 1];
  }
  return (last - start) / 1e4;
}
