// Times the wasm build under Dawn, with a browser's checks on, and prints the lines of `lanework bench --json`.
// Usage: node dawn.mjs DAWN.NODE [CASE...]. DAWN_FLAGS may hold Dawn's options, separated by spaces.

import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { resolve } from "node:path";

import init, { Device, bench } from "./pkg/lanework.js";

const DEFAULT_CASES = ["add", "launch", "matmul_4096", "matmul_1024", "heat:4096x4096x240", "upload", "download"];

/**
 * Gives Node the globals by which wgpu knows a browser.
 * @param {string} addon The path of `dawn.node`.
 */
function installWebGpu(addon) {
  const { create, globals } = createRequire(import.meta.url)(resolve(addon));
  Object.assign(globalThis, globals, { Window: class Window {} });
  for (const { prototype } of [globals.GPUSupportedFeatures, globals.WGSLLanguageFeatures]) {
    // Dawn's sets lack `values`, and their `keys` gives an array, not an iterator.
    Object.defineProperty(prototype, "values", {
      value() {
        return Array.from(this.keys()).values();
      },
    });
  }
  const gpu = create(process.env.DAWN_FLAGS?.split(" ").filter(Boolean) ?? []);
  Object.defineProperty(globalThis, "navigator", { value: { gpu } });
  return /** @type {GPU} */ (gpu);
}

/** @param {string[]} cases */
async function timeAll(cases) {
  await init({ module_or_path: await readFile(new URL("pkg/lanework_bg.wasm", import.meta.url)) });
  const device = await Device.open();
  // wgpu's name is the adapter's description, which Dawn fills with the driver's version.
  const name = (await gpu.requestAdapter({ powerPreference: "high-performance" }))?.info.device || device.name;
  let failures = 0;
  for (const each of cases) {
    try {
      const { seconds, rate, unit } = await bench(device, each);
      console.log(JSON.stringify({ case: each, library: "lanework-wasm", device: name, seconds, rate, unit }));
    } catch (error) {
      failures += 1;
      console.error(`${each}: ${error instanceof Error ? error.message : error}`);
    }
  }
  if (failures > 0) throw new Error(`${failures} of ${cases.length} cases failed`);
}

const [addon, ...named] = process.argv.slice(2);
const gpu = installWebGpu(addon);
try {
  await timeAll(named.length > 0 ? named : DEFAULT_CASES);
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}
// An open device keeps Node's event loop alive.
process.exit(0);
