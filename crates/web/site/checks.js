// Vector add and matmul, checked on the spot.

import { bindButton, find, make, messageOf } from "./dom.js";
import { checkAdd, checkMatmul } from "./pkg/lanework.js";

// Odd sizes, so that the kernels' edges are checked too.
const LENGTH = 1_000_003;
const [M, K, N] = [257, 193, 311];

/**
 * @param {string} title
 * @param {Promise<string>} outcome
 * @returns {Promise<HTMLElement>}
 */
async function verdict(title, outcome) {
  const line = await outcome.then(
    (text) => make("span", "good", `✓ ${text}`),
    (error) => make("span", "bad", `✗ ${messageOf(error)}`),
  );
  return make("li", "", title, line);
}

/** @param {import("./pkg/lanework.js").Device} device */
export async function startChecks(device) {
  const list = find("verdicts", HTMLElement);
  const run = bindButton("run-checks", async () => {
    const [seed] = crypto.getRandomValues(new Uint32Array(1));
    const sum = checkAdd(device, LENGTH, seed).then(() => "every sum is exact");
    const product = checkMatmul(device, M, K, N, seed).then((error) => `relative error ${error.toExponential(1)}`);
    const verdicts = [
      verdict(`Vector add, ${LENGTH.toLocaleString("en")} elements`, sum),
      verdict(`Matmul, ${M} × ${K} by ${K} × ${N}`, product),
    ];
    list.replaceChildren(...(await Promise.all(verdicts)));
  });
  await run();
}
