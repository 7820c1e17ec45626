// Headless Chromium on its software adapter, and pages that fail their test on any error or foreign request.

const assert = require("node:assert/strict");
const { join } = require("node:path");
const { after, test } = require("node:test");
const { chromium } = require("playwright-core");

const { LANEWORK_CHROMIUM, LANEWORK_SITES, LANEWORK_SCREENSHOTS } = process.env;

// A WebGPU canvas shows in a screenshot only with all of the last three.
const FLAGS = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

const launched = chromium.launch({ executablePath: LANEWORK_CHROMIUM, args: [...FLAGS, "--disable-quic"] });
after(async () => (await launched).close());

function pageTest(name, { path, before, ...options }, body) {
  test(name, async () => {
    const context = await (await launched).newContext({ viewport: { width: 1280, height: 900 }, ...options });
    const page = await context.newPage();
    const faults = [];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(LANEWORK_SITES) || faults.push(`loads ${request.url()}`));
    try {
      if (before) await page.addInitScript(before);
      await page.goto(LANEWORK_SITES + path);
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

function screenshot(page, name) {
  return page.screenshot({ path: join(LANEWORK_SCREENSHOTS, `${name}.png`), fullPage: true });
}

// The red, from 0 to 255, that the screen shows at places of an element, given as fractions of its size.
async function redAt(locator, ...places) {
  const png = [...(await locator.screenshot())];
  const read = async ({ png, places }) => {
    const image = await createImageBitmap(new Blob([new Uint8Array(png)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    return places.map(([x, y]) => context.getImageData(x * image.width, y * image.height, 1, 1).data[0]);
  };
  return locator.page().evaluate(read, { png, places });
}

// Repeats `attempt` until it stops throwing.
async function eventually(attempt) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

module.exports = { eventually, pageTest, redAt, screenshot };
