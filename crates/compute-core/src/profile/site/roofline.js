// The roofline plot: operations a second against operations a byte, both on logarithmic axes.
/* global data, colours, byId, add, digits, showTip */
{
  const [LEFT, RIGHT, TOP, BOTTOM, MOST] = [64, 692, 12, 338, 8];
  const shape = (tag, attributes, text) => {
    const element = add(byId("roofline"), tag, text);
    for (const name in attributes) element.setAttribute(name, attributes[name]);
    return element;
  };
  const kernels = data.rows.filter((row) => row.kind === "kernel").sort((a, b) => b.seconds - a.seconds);
  const points = kernels.filter((row) => row.byteRate && row.operationRate).slice(0, MOST);
  const intensity = (row) => row.operationRate / row.byteRate;
  const ridge = data.memory && data.arithmetic / data.memory;

  // Whole decades around `values`, and where a value lies among them.
  const axis = (values, start, end) => {
    const powers = values.filter(Boolean).map(Math.log10);
    const [low, high] = [Math.floor(Math.min(...powers) - 0.15), Math.ceil(Math.max(...powers) + 0.15)];
    const ticks = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
    return [(value) => start + ((Math.log10(value) - low) / (high - low)) * (end - start), ticks];
  };

  if (ridge || points.length) {
    const [x, across] = axis([ridge / 30, ridge * 5, ...points.map(intensity)], LEFT, RIGHT);
    const [y, up] = axis([data.arithmetic, data.memory * across[0], ...points.map((row) => row.operationRate)], BOTTOM, TOP);
    const middle = { "text-anchor": "middle" };
    for (const tick of across) {
      shape("path", { class: "grid", d: `M${x(tick)} ${TOP}V${BOTTOM}` });
      shape("text", { ...middle, x: x(tick), y: BOTTOM + 16 }, digits(tick));
    }
    for (const tick of up) {
      shape("path", { class: "grid", d: `M${LEFT} ${y(tick)}H${RIGHT}` });
      shape("text", { "text-anchor": "end", x: LEFT - 6, y: y(tick) + 4 }, digits(tick / 1e9));
    }
    shape("text", { ...middle, x: (LEFT + RIGHT) / 2, y: BOTTOM + 36 }, "operations for each byte");
    shape("text", { ...middle, transform: `translate(10 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, "GFLOP/s");
    if (ridge) {
      const [foot, knee, top] = [y(data.memory * across[0]), x(ridge), y(data.arithmetic)];
      const roof = `M${LEFT} ${foot}L${knee} ${top}H${RIGHT}`;
      const slope = (Math.atan2(top - foot, knee - LEFT) * 180) / Math.PI;
      const transform = `translate(${LEFT} ${foot}) rotate(${slope})`;
      shape("path", { class: "under", d: `${roof}V${BOTTOM}H${LEFT}` });
      shape("path", { class: "roof", d: roof });
      shape("text", { class: "ceiling", transform, x: 14, y: -14 }, `memory, ${digits(data.memory / 1e9)} GB/s`);
      const flat = { class: "ceiling", "text-anchor": "end", x: RIGHT - 6, y: top - 14 };
      shape("text", flat, `arithmetic, ${digits(data.arithmetic / 1e9)} GFLOP/s`);
    }
    points.forEach((row, i) => {
      const [cx, cy] = [x(intensity(row)), y(row.operationRate)];
      const [place, figures] = [row.scope.join(" / "), [row.cells[3], row.cells[7].trim()].filter(Boolean).join(", ")];
      const dot = shape("circle", { cx, cy, r: 8 + 5 * Math.sqrt(row.seconds / points[0].seconds), fill: colours.kernel });
      dot.onpointermove = (pointer) => showTip(pointer, [row.label, place, figures]);
      dot.onpointerleave = (pointer) => showTip(pointer);
      shape("text", { ...middle, class: "number", x: cx, y: cy + 4 }, i + 1);
      add(add(byId("points"), "li", row.label), "small", [place, figures].filter(Boolean).join(": "));
    });
  } else {
    byId("plot").remove();
  }
  byId("unplotted").textContent =
    `${points.length} of ${kernels.length} kernels: the longest of those whose bytes and operations are known. ` +
    (ridge ? "One under the slope is bound by memory, and one under the flat by arithmetic." : "The ceilings were not measured.");
}
