// Runs the benchmark cases, one after the other.

import { groupsFor } from "./cases.js";
import { Chart } from "./chart.js";
import { bindButton, find, messageOf, say } from "./dom.js";
import { bench } from "./pkg/lanework.js";

/**
 * @param {import("./pkg/lanework.js").Device} device
 * @param {import("./simulation.js").Simulation[]} simulations They stand still meanwhile, to leave the cases the GPU.
 */
export function startBenchmarks(device, simulations) {
  const groups = groupsFor(device.isSoftware);
  const progress = find("progress", HTMLProgressElement);
  const layOut = () => {
    const charts = groups.map((group) => new Chart(group));
    find("chart", HTMLElement).replaceChildren(...charts.map((chart) => chart.element));
    return groups.flatMap(({ cases }, group) => cases.map(({ name }, row) => ({ name, row, chart: charts[group] })));
  };
  progress.max = layOut().length;
  say(
    "bench-sizes",
    device.isSoftware
      ? "This adapter is software, so the sizes are tiny and the figures say nothing about a GPU."
      : "The sizes are cut to end in seconds, so a large card will not reach its peak.",
  );

  bindButton("run-bench", async () => {
    const errors = [];
    for (const simulation of simulations) simulation.suspended = true;
    progress.value = 0;
    say("bench-errors", "");
    for (const { name, row, chart } of layOut()) {
      say("bench-status", `${progress.value + 1} of ${progress.max}: ${name}`);
      try {
        chart.set(row, await bench(device, name));
      } catch (error) {
        chart.fail(row);
        errors.push(`${name}: ${messageOf(error)}`);
      }
      device.trim();
      progress.value += 1;
    }
    say("bench-status", `Done: ${progress.max - errors.length} of ${progress.max} cases timed`);
    say("bench-errors", errors.join("\n"));
    for (const simulation of simulations) simulation.suspended = false;
  });
}
