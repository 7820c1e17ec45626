// The minimal program.

const assert = require("node:assert/strict");
const { pageTest } = require("./browser.cjs");

pageTest("the minimal program is right on the main thread and in a worker", { path: "minimal/" }, async (page) => {
  await page.locator("#worker:not(:empty)").waitFor();
  assert.deepEqual(await page.locator("output").allTextContents(), ["16 24 40 64", "16 24 40 64"]);
});
