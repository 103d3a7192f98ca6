// The answer to "What fits my budget?", and its shaders.

import { digits, download, make, table, text } from "./dom.js";
import { Remote } from "./remote.js";
import { explainSolver } from "./words.js";

/**
 * @typedef {import("./results.js").Search} Search
 * @typedef {import("./results.js").Score} Score
 * @typedef {import("./worker.js").Goal} Goal
 */

const LANGUAGES = { wgsl: "WGSL, for WebGPU", glsl: "GLSL ES 3.1", hlsl: "HLSL", msl: "Metal (untested)" };

const milliseconds = (/** @type {number} */ seconds) => `${digits(1e3 * seconds)} ms`;
/** A time that no tick of the clock fell into is not zero. In milliseconds. */
const taken = (/** @type {Score | null} */ score, /** @type {Search} */ { clock_step: step }) => (score?.p99 === 0 ? `<${digits(1e3 * step)}` : digits(score && 1e3 * score.p99));
const named = (/** @type {Score} */ { backend, cap }) => `${backend} × ${cap}`;
const place = (/** @type {Search} */ { adapter, precision }) => `${adapter ? (adapter.software ? "GPU in software" : "GPU") : "CPU"}, ${precision}`;

/**
 * @param {Goal} goal
 * @param {Search | undefined} best
 */
function answer({ side, budget }, best) {
  const within = `${milliseconds(budget)} at ${side}²`;
  if (!best?.winner) return [Object.assign(make("p", `Nothing fits ${within}. Raise the budget, or choose a coarser grid.`), { className: "answer" })];
  const { winner, recipe } = best;
  const left = recipe?.divergence && winner.divergence ? `leaves ${digits(recipe.divergence / winner.divergence)}× that error` : "did not run to the end";
  const first = make("p", `Within ${within}, use `, make("b", named(winner)), ` on the ${place(best)}. It takes ${taken(winner, best)} ms, and leaves a divergence of ${digits(winner.divergence)} a second.`);
  return [
    Object.assign(first, { className: "answer" }),
    make("p", `That is ${explainSolver(winner.backend)}, for at most ${winner.cap} ${winner.cap === 1 ? "iteration" : "iterations"} a frame.`),
    make("p", `The recipe that games ship, 20 Jacobi sweeps from 0.8× the last pressure, takes ${taken(recipe, best)} ms there and ${left}.`),
  ];
}

/**
 * @param {Goal} goal
 * @param {Search} search
 * @param {Score} winner
 */
function shaders(goal, search, winner) {
  const [{ precision }, { backend, cap }] = [search, winner];
  const language = make("select", ...Object.entries(LANGUAGES).map(([value, name]) => new Option(name, value)));
  const [button, command] = [Object.assign(make("button", "Download"), { id: "shaders", className: "primary" }), make("code")];
  const state = Object.assign(make("p"), { role: "status" });
  Object.assign(language, { id: "language", ariaLabel: "Shading language" }).onchange = () => {
    command.textContent = `eddylab export --solver ${backend} --max-iters ${cap} --precision ${precision} --scene ${goal.scene} --grid ${goal.side} --to ${language.value}`;
  };
  language.dispatchEvent(new Event("change"));
  button.onclick = async () => {
    const [remote, chosen] = [new Remote(), language.value];
    [button.disabled, state.textContent] = [true, "Writing the shaders and their test…"];
    await remote.ask({ kind: "export", shaders: { ...goal, solver: backend, iterations: cap, precision, language: chosen } }).then(
      (bytes) => (download(`solver-${chosen}.zip`, bytes), (state.textContent = "Its README says how to run it.")),
      (cause) => (state.textContent = `The export failed: ${text(cause)}`),
    );
    remote.stop();
    button.disabled = false;
  };
  return [
    make("h3", "Take it home"),
    make("p", `The best on the ${place(search)}, ${named(winner)}, as shaders. They hold the obstacles that were measured. For your own walls, change the scene in:`),
    command,
    Object.assign(make("div", language, button), { className: "pair wide" }),
    state,
  ];
}

/** @param {Search[]} searches */
function conditions(searches) {
  const { adapter } = searches.find((own) => own.adapter) ?? {};
  const clock = adapter?.timestamps ? "its own timestamps, which a browser may round to 0.1 ms" : "the page's clock, so its times include each wait for it";
  const slowed = searches.filter(({ slowdown }) => slowdown);
  return [
    `The CPU was timed by the page's clock, which ticks every ${milliseconds(searches[0].clock_step)}.`,
    adapter && `The adapter is ${adapter.name}, timed by ${clock}.`,
    adapter?.software && "It is a software adapter, which runs on the CPU: its times are not a GPU's.",
    adapter && !adapter.native_f16 && "It has no 16-bit type, so f16 only rounds the values there, as it does on the CPU.",
    ...slowed.map((own) => `The ${place(own)} was throttled or disturbed: fixed work took up to ${digits(own.slowdown)}× as long as at its best. A cool, idle device may do better.`),
    slowed.length === 0 && "No throttling showed: fixed work between the runs stayed within 10% of its best time.",
  ].flatMap((sentence) => (sentence ? [make("p", sentence)] : []));
}

/** @param {{ goal: Goal, searches: Search[], best: number, bestOnGpu: number, noGpu?: string }} summary */
export function describeBudget({ goal, searches, best, bestOnGpu, noGpu }) {
  const rows = searches.flatMap((own) => [
    [make("div", make("b", place(own)), `\n${own.winner ? named(own.winner) : "nothing fits"}`), taken(own.winner, own), digits(own.winner?.divergence)],
    ["the games' recipe", taken(own.recipe, own), digits(own.recipe?.divergence)],
  ]);
  const onGpu = searches[bestOnGpu];
  return [
    ...answer(goal, searches[best]),
    ...(noGpu ? [make("p", make("b", `The GPU was left out: ${noGpu}.`))] : []),
    ...(onGpu?.winner ? shaders(goal, onGpu, onGpu.winner) : []),
    make("h3", "The best on each"),
    table(["Solver × iterations", "Time (ms)", "Error (1/s)"], rows),
    make("p", "Lower is better. The time is that within which 99% of the pressure solves ended, in smoke among obstacles. The error is the divergence that is left: how fast the fluid still swells or shrinks."),
    make("h3", "How it was timed"),
    ...conditions(searches),
  ];
}
