// The timeline. Times are in nanoseconds.
/* global data, colours, byId, digits, showTip */
{
  const [GUTTER, AXIS, ROW, GAP] = [104, 24, 22, 12];
  const canvas = byId("timeline");
  // A canvas has a largest height. Only very many threads, or tasks that wait at once, pass these.
  const [MOST_TRACKS, MOST_DEPTH] = [24, 20];
  const events = data.events.filter(([, track, depth]) => track < MOST_TRACKS && depth < MOST_DEPTH);
  const tracks = data.tracks.slice(0, MOST_TRACKS);
  const hidden = data.events.length - events.length;
  if (hidden) canvas.nextElementSibling.append(` ${hidden} events do not fit here, and are in the trace.`);
  const depths = tracks.map(() => 1);
  const whole = [Infinity, 1];
  for (const [, track, depth, start, length] of events) {
    depths[track] = Math.max(depths[track], depth + 1);
    whole[0] = Math.min(whole[0], start);
    whole[1] = Math.max(whole[1], start + length + 1);
  }
  if (!events.length) whole[0] = 0;
  const tops = [AXIS + GAP / 2];
  for (const depth of depths) tops.push(tops.at(-1) + depth * ROW + GAP);
  let [from, to] = whole;

  const scale = () => (canvas.clientWidth - GUTTER) / (to - from);
  const unitOf = (time) => (time >= 1e9 ? [1e9, "s"] : time >= 1e6 ? [1e6, "ms"] : [1e3, "µs"]);
  const boxOf = ([, track, depth, start, length], pixels) => {
    const left = GUTTER + Math.max(0, start - from) * pixels;
    const right = GUTTER + (Math.min(to, start + length) - from) * pixels;
    return start <= to && start + length >= from && [left, tops[track] + depth * ROW, Math.max(1, right - left)];
  };

  const draw = () => {
    const [width, height, pixels] = [canvas.clientWidth, tops.at(-1) - GAP / 2, scale()];
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const [pen, { color, borderColor }] = [canvas.getContext("2d"), getComputedStyle(canvas)];
    const write = (colour, ...text) => Object.assign(pen, { fillStyle: colour }).fillText(...text);
    const fill = (colour, ...box) => Object.assign(pen, { fillStyle: colour }).fillRect(...box);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";

    const power = 10 ** Math.floor(Math.log10(100 / pixels));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => step * pixels >= 100);
    const [unit, name] = unitOf(to);
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) {
      const x = Math.round(GUTTER + (tick - from) * pixels);
      fill(borderColor, x, 4, 1, height);
      write(color, `${Number((tick / unit).toFixed(9))} ${name}`, x + 5, 16);
    }
    tracks.forEach((name, track) => {
      fill(borderColor, 0, tops[track] - GAP / 2, width, 1);
      write(color, name, 0, tops[track] + 15);
    });

    let last = "";
    for (const event of events) {
      const [box, row] = [boxOf(event, pixels), data.rows[event[0]]];
      if (!box) continue;
      const [x, y, length] = box;
      // Thousands of events may fall on one pixel.
      if (last === (last = `${Math.round(x)} ${y} ${Math.round(length)}`)) continue;
      fill(colours[row.kind], x, y, length > 3 ? length - 1 : length, ROW - 2);
      let label = length > 30 ? row.label.slice(0, length / 5) : "";
      while (label && pen.measureText(label).width > length - 10) label = label.slice(0, -1);
      if (label === row.label || label.length > 7) write("#10101c", label, x + 5, y + 14);
    }
  };

  const show = (start, length) => {
    length = Math.min(Math.max(length, 100), whole[1] - whole[0]);
    from = Math.min(Math.max(start, whole[0]), whole[1] - length);
    to = from + length;
    draw();
  };
  const zoom = (factor, at = (from + to) / 2) => show(at - (at - from) * factor, (to - from) * factor);
  const under = ({ offsetX, offsetY }) => {
    const pixels = scale();
    return events.findLast((event) => {
      const [x, y, length] = boxOf(event, pixels) || [];
      return offsetX >= x - 1 && offsetX <= x + length + 1 && offsetY >= y && offsetY < y + ROW;
    });
  };

  let dragged = 0;
  canvas.onpointerdown = () => (dragged = 0);
  canvas.onpointerleave = (pointer) => showTip(pointer);
  canvas.onpointermove = (pointer) => {
    if (pointer.buttons) {
      dragged += Math.abs(pointer.movementX);
      return show(from - pointer.movementX / scale(), to - from);
    }
    const [number, , , , length, bytes] = under(pointer) ?? [];
    const [row, [unit, name]] = [data.rows[number], unitOf(length)];
    const rate = bytes && length ? `, ${digits(bytes / length)} GB/s` : "";
    showTip(pointer, row && [row.label, row.scope.join(" / "), `${row.kind}, ${digits(length / unit)} ${name}${rate}`]);
  };
  canvas.onclick = (pointer) => {
    const event = dragged < 4 && under(pointer);
    if (event) show(event[3] - event[4] / 10, event[4] * 1.2);
  };
  canvas.onwheel = (wheel) => {
    if (!wheel.ctrlKey) return;
    wheel.preventDefault();
    zoom(1.01 ** Math.max(-30, Math.min(30, wheel.deltaY)), from + (wheel.offsetX - GUTTER) / scale());
  };
  byId("in").onclick = () => zoom(1 / 3);
  byId("out").onclick = () => zoom(3);
  byId("all").onclick = () => show(0, Infinity);
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
}
