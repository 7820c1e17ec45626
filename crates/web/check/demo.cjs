// The demo, driven as a visitor would.

const assert = require("node:assert/strict");
const { eventually, pageTest, redAt, screenshot } = require("./browser.cjs");

// With reduced motion the plate starts paused, which leaves the CPU to the test.
const DESKTOP = { path: "demo/", reducedMotion: "reduce" };
const PHONE = { ...DESKTOP, viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };

const started = (page) => page.locator("#run-bench:enabled").waitFor();
const isCold = (red) => red < 20;
const isHot = (red) => red > 240;

async function runKernel(page, source) {
  await page.fill("#source", source);
  await page.click("#run-kernel");
  await page.locator("#run-kernel:enabled").waitFor();
  return page.textContent("#kernel-error");
}

pageTest("a stroke shows where it was painted, and spreads", DESKTOP, async (page) => {
  await started(page);
  const plate = page.locator("#heat-plate");
  const look = () => redAt(plate, [0.3, 0.25], [0.3, 0.32], [0.7, 0.75]);
  await page.click("#heat-clear");
  await eventually(async () => assert.ok((await look()).every(isCold)));

  const { x, y, width, height } = await plate.boundingBox();
  await page.mouse.move(x + 0.2 * width, y + 0.25 * height);
  await page.mouse.down();
  await page.mouse.move(x + 0.4 * width, y + 0.25 * height, { steps: 3 });
  await page.mouse.up();
  await eventually(async () => {
    const [on, near, far] = await look();
    assert.ok(isHot(on) && isCold(near) && isCold(far), `${[on, near, far]}`);
  });

  await page.click("#heat-pause");
  await eventually(async () => assert.ok((await look())[1] > 60));
});

pageTest("a drop of the Gray-Scott reaction grows, where heat would fade", DESKTOP, async (page) => {
  await started(page);
  const plate = page.locator("#gray-scott-plate");
  const around = [0.44, 0.45, 0.46, 0.54, 0.55, 0.56].map((x) => [x, 0.5]);
  await page.click("#gray-scott-clear");
  await plate.click();
  await eventually(async () => {
    const [on, ...near] = await redAt(plate, [0.5, 0.5], ...around);
    assert.ok(isHot(on) && near.every(isCold), `${[on, ...near]}`);
  });
  await page.click("#gray-scott-pause");
  await eventually(async () => assert.ok((await redAt(plate, ...around)).some(isHot)));
  await screenshot(page, "gray-scott");
});

pageTest("the adapter is described, and the checks pass", DESKTOP, async (page) => {
  await started(page);
  assert.match(await page.textContent("#adapter"), /swiftshader.*software.*Features on offer: \d+/is);
  await page.click("#run-checks");
  await page.locator("#run-checks:enabled").waitFor();
  assert.match(await page.textContent("#verdicts"), /✓ every sum is exact.*✓ relative error/);
});

pageTest("a good kernel draws, and a bad one gives its error as text", DESKTOP, async (page) => {
  await started(page);
  const example = await page.inputValue("#source");
  const red = example.replace("vec4f(colour, 1.0)", "vec4f(1.0, 0.0, 0.0, 1.0)");

  const markup = '<img src="missing.png">';
  const error = await runKernel(page, example.replace("const C =", `const C = ${markup}`));
  assert.ok(error.includes("editor.wgsl:5") && error.includes(markup), error);
  assert.equal(await page.locator("#kernel-error *").count(), 0);
  await screenshot(page, "kernel-error");

  assert.match(await runKernel(page, example.replaceAll("pixels", "image")), /no argument `pixels`/);
  assert.match(await runKernel(page, ""), /no `@compute` entry point/);
  // naga accepts this, and the browser does not.
  const diverging = example.replace("let t =", "if id.x == 1u { workgroupBarrier(); } let t =");
  assert.match(await runKernel(page, diverging), /cannot compile|uniform/);

  assert.equal(await runKernel(page, red), "");
  assert.deepEqual(await redAt(page.locator("#picture"), [0.1, 0.1], [0.9, 0.9]), [255, 255]);
});

pageTest("the benchmarks fill the progress bar and the chart", DESKTOP, async (page) => {
  await started(page);
  await page.click("#run-bench");
  await page.getByText(/^Done:/).waitFor();
  assert.equal(await page.textContent("#bench-errors"), "");
  assert.equal(await page.locator("#progress").evaluate((bar) => bar.position), 1);
  const widths = await page.locator(".bar").evaluateAll((bars) => bars.map((bar) => parseFloat(bar.style.width)));
  assert.ok(widths.length > 0 && widths.every((width) => width > 0), `${widths}`);
  await page.locator("#heat-plate").scrollIntoViewIfNeeded();
  await screenshot(page, "desktop");
});

pageTest("on a phone the page fits, and a finger paints", PHONE, async (page) => {
  await started(page);
  await screenshot(page, "phone");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  const plate = page.locator("#heat-plate");
  await page.tap("#heat-clear");
  await plate.tap();
  await eventually(async () => {
    const [on, far] = await redAt(plate, [0.5, 0.5], [0.15, 0.5]);
    assert.ok(isHot(on) && isCold(far), `${[on, far]}`);
  });
});

function keepDevice() {
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    return (window.device = await requestDevice.call(this, descriptor));
  };
}

pageTest("a lost device stops the demo with a notice", { ...DESKTOP, before: keepDevice }, async (page) => {
  await started(page);
  await page.click("#heat-pause");
  await page.evaluate(() => window.device.destroy());
  await page.locator("#failure").waitFor();
  assert.match(await page.textContent("#failure-reason"), /device lost/);
});

for (const [name, before, reason] of [
  ["no-webgpu", () => delete Navigator.prototype.gpu, /has no WebGPU/],
  ["no-adapter", () => (navigator.gpu.requestAdapter = async () => null), /found no GPU/],
]) {
  pageTest(`${name}: the page says so, and what to do`, { ...PHONE, before }, async (page) => {
    await page.locator("#no-webgpu").waitFor();
    assert.match(await page.textContent("#no-webgpu-reason"), reason);
    assert.match(await page.innerText("#no-webgpu"), /chrome:\/\/flags/);
    assert.ok(await page.isHidden("#demo"));
    await screenshot(page, name);
  });
}
