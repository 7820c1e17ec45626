// The box for one's own kernel.

import { bindButton, find, messageOf, rounded, say } from "./dom.js";
import { runKernel } from "./pkg/lanework.js";

const SIZE = 512;

/** @param {import("./pkg/lanework.js").Device} device */
export async function startEditor(device) {
  const source = find("source", HTMLTextAreaElement);
  const picture = Object.assign(find("picture", HTMLCanvasElement), { width: SIZE, height: SIZE });
  const example = await (await fetch(new URL("julia.wgsl", import.meta.url))).text();

  const run = bindButton("run-kernel", async () => {
    const start = performance.now();
    say("kernel-status", "Running…");
    try {
      const pixels = new Uint8ClampedArray(await runKernel(device, source.value, SIZE));
      picture.getContext("2d")?.putImageData(new ImageData(pixels, SIZE), 0, 0);
      say("kernel-status", `Built, run and read in ${rounded(performance.now() - start)} ms`);
      say("kernel-error", "");
    } catch (error) {
      say("kernel-status", "");
      say("kernel-error", messageOf(error));
    }
  });
  const reset = bindButton("reset-kernel", async () => {
    source.value = example;
    await run();
  });
  source.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  });
  await reset();
}
