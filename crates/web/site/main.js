// Opens the GPU and starts the page's parts, or says why it cannot.

import { showAdapter } from "./adapter.js";
import { startBenchmarks } from "./benchmarks.js";
import { startChecks } from "./checks.js";
import { find, messageOf, say } from "./dom.js";
import { startEditor } from "./editor.js";
import init, { Device } from "./pkg/lanework.js";
import { createSimulation } from "./simulation.js";
import { runSpectrum } from "./spectrum.js";

/**
 * @param {"no-webgpu" | "failure"} id
 * @param {string} reason
 */
function showNotice(id, reason) {
  say("loading", "");
  say(`${id}-reason`, reason);
  const notice = find(id, HTMLElement);
  notice.hidden = false;
  notice.scrollIntoView({ block: "nearest" });
}

/** @param {unknown} error */
function stop(error) {
  showNotice("failure", messageOf(error));
}

/** @returns {string} */
function whyNoAdapter() {
  if (!isSecureContext) return "Browsers offer WebGPU only to secure pages, and this one came over plain HTTP.";
  if (!navigator.gpu) return "This browser has no WebGPU, or has it switched off.";
  return "This browser has WebGPU, but found no GPU that it is willing to use.";
}

async function start() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return showNotice("no-webgpu", whyNoAdapter());
  await init();
  const device = await Device.open();
  showAdapter(device, adapter);
  say("loading", "");
  find("demo", HTMLElement).hidden = false;

  // In turn, so that the editor's time does not include the others' start.
  const heat = await createSimulation(device, "heat");
  heat.run().catch(stop);
  const reaction = await createSimulation(device, "gray-scott");
  reaction.run().catch(stop);
  await startChecks(device);
  await startEditor(device);
  runSpectrum(device, heat).catch(stop);
  startBenchmarks(device, [heat, reaction]);
}

// A panic in wasm surfaces here, and leaves its promise pending.
addEventListener("error", (event) => stop(event.message));
start().catch(stop);
