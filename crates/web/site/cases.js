// Which benchmark cases the page runs. The largest buffer is 64 MiB, half of what every WebGPU device allows.

import { bytes } from "./dom.js";

/** @typedef {{ name: string, label: string }} Case `name` is as for `lanework bench`. */
/** @typedef {{ title: string, better: "higher" | "lower", cases: Case[] }} Group Its cases share a unit. */

/** @type {(length: number) => Case} */
const add = (length) => ({ name: `add:${length}`, label: `${length.toLocaleString("en")} elements` });
/** @type {(n: number) => Case} */
const matmul = (n) => ({ name: `matmul:${n}x${n}x${n}`, label: `${n} × ${n} × ${n}` });
/** @type {(n: number, steps: number) => Case} */
const heat = (n, steps) => ({ name: `heat:${n}x${n}x${steps}`, label: `${n} × ${n}, ${steps} steps` });
/** @type {(count: number) => Case[]} */
const transfers = (count) =>
  ["upload", "download"].map((way) => ({ name: `${way}:${count}`, label: `${way} ${bytes(count)}` }));

const LAUNCH = { name: "launch", label: "queue a tiny add" };
const ROUND_TRIP = { name: "round_trip", label: "tiny add and read back" };

/**
 * @param {boolean} isSoftware
 * @returns {Group[]}
 */
export function groupsFor(isSoftware) {
  return [
    {
      title: "Vector add",
      better: "higher",
      cases: (isSoftware ? [2 ** 14, 2 ** 20] : [2 ** 16, 2 ** 20, 2 ** 24]).map(add),
    },
    { title: "Matmul, f32", better: "higher", cases: (isSoftware ? [64, 256] : [256, 1024, 2048]).map(matmul) },
    {
      title: "Heat stencil",
      better: "higher",
      cases: isSoftware ? [heat(64, 12), heat(256, 12)] : [512, 1024, 2048].map((n) => heat(n, 48)),
    },
    { title: "Transfers", better: "higher", cases: transfers(isSoftware ? 2 ** 22 : 2 ** 25) },
    { title: "Overhead", better: "lower", cases: isSoftware ? [ROUND_TRIP] : [LAUNCH, ROUND_TRIP] },
  ];
}
