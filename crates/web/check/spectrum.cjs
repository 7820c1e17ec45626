// The demo's live spectrum.

const assert = require("node:assert/strict");
const { pageTest, redAt, screenshot } = require("./browser.cjs");

function refuseMicrophone() {
  navigator.mediaDevices.getUserMedia = () => Promise.reject(new Error("Permission denied"));
}

const PAGE = { path: "demo/", reducedMotion: "reduce", before: refuseMicrophone };

pageTest("the spectrum follows the pitch, also after the microphone is refused", PAGE, async (page) => {
  await page.click("#listen");
  await page.getByText("No microphone: Permission denied").waitFor();
  await page.locator("#levels").scrollIntoViewIfNeeded();
  await page.fill("#pitch", "3000");
  await page.getByText("peak at 3000 Hz").waitFor();
  const [tone, between] = await redAt(page.locator("#levels"), [0.1255, 0.5], [0.25, 0.5]);
  assert.ok(tone > 150 && between < 50, `${[tone, between]}`);
  await screenshot(page, "spectrum");
});
