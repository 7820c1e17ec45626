// The demo's frame, many times over on a tiny plate. LANEWORK_FRAMES sets how many.

const assert = require("node:assert/strict");
const { pageTest } = require("./browser.cjs");

const FRAMES = Number(process.env.LANEWORK_FRAMES ?? 2000);
const WARM_UP_FRAMES = 300;

// One page for the allocator's high-water mark, and room for the code that the engine compiles.
const WASM_SLACK = 64 * 1024;
const HEAP_SLACK = 512 * 1024;

// On the minimal program's page, as the demo's own would run a second plate.
pageTest(`memory is flat over ${FRAMES} frames`, { path: "minimal/" }, async (page) => {
  await page.locator("#worker:not(:empty)").waitFor();
  const run = await page.evaluateHandle(async () => {
    const { default: init, Device, Plate } = await import("/demo/pkg/lanework.js");
    const { memory } = await init();
    const device = await Device.open();
    const canvas = Object.assign(document.createElement("canvas"), { width: 16, height: 16 });
    const plate = await Plate.create(device, canvas, "heat", 16, 16, 2);
    return async (frames) => {
      for (let frame = 0; frame < frames; frame++) {
        await device.ready();
        plate.paint(frame % 16, 4, 8, 8, 2);
        plate.advance();
        plate.draw();
      }
      await device.finish();
      return { wasm: memory.buffer.byteLength, device: device.heldBytes };
    };
  });
  const session = await page.context().newCDPSession(page);
  const measure = async (frames) => {
    const held = await run.evaluate((run, frames) => run(frames), frames);
    await session.send("HeapProfiler.collectGarbage");
    return { ...held, heap: (await session.send("Runtime.getHeapUsage")).usedSize };
  };

  const [before, after] = [await measure(WARM_UP_FRAMES), await measure(FRAMES)];
  console.log("bytes before", before, "and after", after);
  assert.ok(after.device <= before.device, "device memory grew");
  assert.ok(after.wasm <= before.wasm + WASM_SLACK, "wasm memory grew");
  assert.ok(after.heap <= before.heap + HEAP_SLACK, "the JavaScript heap grew");
});
