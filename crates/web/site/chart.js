// A bar chart of one group of cases, from zero to the group's largest figure.

import { make, rounded } from "./dom.js";

export class Chart {
  #rows;
  element;

  /** @param {import("./cases.js").Group} group */
  constructor({ title, better, cases }) {
    this.#rows = cases.map(({ label }) => ({
      label,
      rate: 0,
      figure: make("span", "figures", "–"),
      bar: make("div", "bar"),
    }));
    const rows = this.#rows.map(({ label, figure, bar }) =>
      make("div", "row", make("span", "note", label), figure, make("div", "track", bar)),
    );
    this.element = make(
      "figure",
      "",
      make("figcaption", "", title, make("span", "note", `${better} is better`)),
      ...rows,
    );
  }

  /**
   * @param {number} index
   * @param {{ rate: number, unit: string }} measurement
   */
  set(index, { rate, unit }) {
    this.#rows[index].rate = rate;
    this.#rows[index].figure.textContent =
      unit === "TFLOP/s" ? `${rounded(rate * 1000)} GFLOP/s` : `${rounded(rate)} ${unit}`;
    const largest = Math.max(...this.#rows.map((row) => row.rate));
    for (const row of this.#rows) row.bar.style.width = `${(100 * row.rate) / largest}%`;
  }

  /** @param {number} index */
  fail(index) {
    this.#rows[index].figure.replaceChildren(make("span", "bad", "failed"));
  }
}
