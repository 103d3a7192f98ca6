// Chromium, and the page that `cargo xtask web` has built, served as `--serve` serves it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

export const TARGET = join(import.meta.dirname, "../../../target");
export const PHONE = { viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };

export const WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--enable-features=Vulkan", "--use-vulkan=swiftshader"];

export async function serve(flags = [], env = process.env) {
  const server = spawn(process.env.EDDYLAB_XTASK ?? join(TARGET, "debug/xtask"), ["serve", "0", ...flags], { env, stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await once(server.stdout, "data");
  return { address: String(line).match(/http:\S+/)[0], close: () => server.kill() };
}

/** The first of some programs that is on the path. */
export const find = (...names) => process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);

export function launch(...flags) {
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run", "--disable-quic"];
  const args = [...quiet, "--use-angle=swiftshader", "--enable-unsafe-swiftshader", ...flags];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? find("chromium", "chromium-browser", "google-chrome"), args });
}
