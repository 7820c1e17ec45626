// The page's text. The three scripts are joined into one module, this one first.
/* exported data, colours, byId, add, digits, showTip */

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const colours = {
  scope: "#b4b3cc",
  upload: "#5aa9ff",
  kernel: "#ffb245",
  download: "#4fd1a5",
  copy: "#b78cff",
  "hidden copy": "#ff7b8a",
  compile: "#e6d95c",
  wait: "#8a93a6",
};

function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  child.textContent = text;
  return child;
}

const digits = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 9 });

function showTip(pointer, lines) {
  const tip = byId("tip");
  tip.hidden = !lines;
  if (!lines) return;
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.style.left = `${Math.max(0, Math.min(pointer.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${pointer.clientY + 16}px`;
}

function addKind(parent, kind) {
  add(parent, "i").style.background = colours[kind];
  parent.append(kind);
}

for (const row of data.rows) [row.label, row.kind] = row.cells;
byId("device").textContent = data.device;
for (const [name, value] of data.totals) {
  const card = add(byId("totals"), "div");
  add(card, "dt", name);
  add(card, "dd", value);
}
for (const [title, detail] of data.findings) {
  const item = add(byId("findings"), "li");
  add(item, "strong", `${title}: `);
  detail.split("`").forEach((part, i) => add(item, i % 2 ? "code" : "span", part));
}
for (const remark of data.remarks) add(byId("remarks"), "p", remark);
for (const kind in colours) if (data.rows.some((row) => row.kind === kind)) addKind(byId("legend"), kind);

const headings = add(byId("table"), "tr");
for (const heading of data.headings) add(headings, "th", heading);
for (const row of data.rows) {
  const line = add(byId("table"), "tr");
  const cells = row.cells.map((text, column) => add(line, "td", column === 1 ? "" : text));
  line.classList.toggle("scope", row.kind === "scope");
  cells[0].style.paddingLeft = `${0.6 + 1.2 * row.scope.length}rem`;
  cells[0].title = row.label;
  addKind(cells[1], row.kind);
  if (row.share !== null) {
    const bar = add(line, "span");
    bar.className = "bar";
    bar.style.background = `linear-gradient(to right, ${colours[row.kind]} ${100 * row.share}%, var(--line) 0)`;
    cells.at(-1).prepend(bar);
  }
}
