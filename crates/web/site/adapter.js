// The adapter's name, limits and features.

import { bytes, find, make, say } from "./dom.js";

/**
 * @param {import("./pkg/lanework.js").Device} device
 * @param {GPUAdapter} adapter The browser's own view, which has the names that wgpu leaves out.
 */
export function showAdapter(device, adapter) {
  const { vendor, architecture } = adapter.info;
  say("adapter-name", device.name || `${vendor} ${architecture}`.trim() || "Not named by this browser");

  const used = device.features.map((name) => name.toLowerCase().replaceAll("_", "-"));
  const rows = [
    ["Kind", device.isSoftware ? "software, on the CPU" : "GPU"],
    ["Largest buffer", bytes(device.maxBufferBytes)],
    ["Workgroup size", String(device.maxWorkgroupSize)],
    ["Workgroup memory", bytes(device.maxWorkgroupBytes)],
    ["Features in use", used.join(", ") || "none"],
  ];
  find("limits", HTMLElement).append(...rows.flatMap(([term, value]) => [make("dt", "", term), make("dd", "", value)]));

  const offered = [...adapter.features].sort();
  say("feature-count", `Features on offer: ${offered.length}`);
  find("features", HTMLElement).append(...offered.map((name) => make("li", "", name)));
}
