// The laboratory's names, in plain words.

/** @type {Record<string, string>} */
const METHODS = {
  jacobi: "Jacobi, which averages each cell's neighbours",
  chebyshev: "Jacobi, sped up by Chebyshev weights",
  "gauss-seidel": "Gauss-Seidel, which updates the cells one after another",
  "red-black": "Gauss-Seidel in a checkerboard order",
  sor: "Gauss-Seidel that overshoots on purpose",
  pcg: "conjugate gradients with a preconditioner",
  multigrid: "multigrid, which corrects on coarser grids",
  mgpcg: "conjugate gradients with multigrid",
  auto: "the fastest accurate method for the scene",
};

/** @type {Record<string, string>} */
const GUESSES = {
  zero: "zero",
  previous: "the last frame's pressure",
  advected: "the last pressure, carried along by the flow",
  extrapolated: "the trend of the last two pressures",
};

/** Each verdict begins with one of these. */
const VERDICTS = [
  ["holds when software", "It held, but software drew the pictures, so this says nothing of a GPU."],
  ["fails when software", "It failed, but software drew the pictures, so this says nothing of a GPU."],
  ["holds with damping", "It is true of Jacobi with shortened steps, but not of plain Jacobi."],
  ["holds in part", "Some of its figures agree with the paper, and others do not."],
  ["holds", "The measurements agree with the paper."],
  ["exceeded", "The measurements are even better than the paper says."],
  ["only on plain", "It is true of simple code, but not once both methods are optimised."],
  ["only on tuned", "It is true of optimised code, but not of simple code."],
  ["only against", "It is true only if the rival starts from zero, and not if it reuses the last pressure."],
  ["confirmed only", "It is true if the rival starts from zero. Against one that reuses the last pressure, it was not shown."],
  ["fails in part", "Some of its figures contradict the paper, and the others are unclear."],
  ["fails", "The measurements contradict the paper."],
];

/** What each part of the benchmark does. @type {Record<string, string>} */
export const EXPERIMENTS = {
  budget: "Finding the largest grid that runs in real time",
  "budget-rendering": "Timing the drawing of each grid",
  claims: "Racing the paper's method against its rivals",
  "stopped-early": "Comparing solvers that are stopped early",
  rendering: "Comparing two ways to draw smoke",
};

/** @param {string} backend Such as `jacobi+previous:scale=0.8`. */
export function explainSolver(backend) {
  const [method, guess = "zero"] = backend.split("+");
  const scale = guess.match(/scale=([\d.]+)/)?.[1];
  return `${METHODS[method.split(":")[0]] ?? method}, starting from ${scale ? `${scale}× ` : ""}${GUESSES[guess.split(":")[0]] ?? guess}`;
}

/** @param {string} verdict */
export const explainVerdict = (verdict) => VERDICTS.find(([start]) => verdict.startsWith(start))?.[1] ?? "The measurements are too few or too noisy to tell.";
