// Downloading a chart as SVG, PNG or CSV. A picture stands alone: it has its own title, axes, note and colours.

const FILE_WIDTH = 672, FILE_MARGIN = 16, FILE_FONT = "Helvetica, Arial, sans-serif";
// 7 inches at 300 dots an inch.
const PNG_WIDTH = 2100;

// `draw(width)` gives the `shapes` and the `height` of the downloaded picture.
function chartFrame(content, points, about, draw) {
  const save = (kind, write) => button(kind, async () => {
    const headings = [main.querySelector("h1"), frame.closest("section")?.querySelector("h2")];
    const title = about.title ?? headings.filter(Boolean).map((heading) => heading.textContent.trim()).join(": ");
    const picture = () => standalone(draw, { ...about, title, note: [about.note, hasSmall && `Hollow points: ${data.tooFew}.`] });
    await write(`${fileStem(title)}.${kind.toLowerCase()}`, picture)?.catch(tellProblem);
  }, { "aria-label": `Download ${about.title ?? "this chart"} as ${kind}` });
  const hasSmall = points.some((point) => point.small);
  const frame = el("figure.chart", {}, content, el("figcaption", {},
    el("span", {}, about.foot, hasSmall && `${about.foot ? " " : ""}${content.matches(".rows") ? "†" : "○"} ${tooFew()}.`),
    el("span.files", {},
      save("SVG", (name, picture) => downloadText(name, picture().text, "image/svg+xml")),
      save("PNG", (name, picture) => downloadPng(name, picture())),
      save("CSV", (name) => downloadCsv(name, points.map((point) => point.record ?? plainRecord(point, about)))))));
  return frame;
}

const fileStem = (title) => [...title.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, 70).join("").replace(/^-|-$/g, "") || "chart";

const plainRecord = (point, { key = "label", quantity = "value" }) =>
  ({ [key]: point.label.textContent ?? point.label, [quantity]: point.value, ...(point.low != null && { low: point.low, high: point.high }) });

// As in Python's csv_files.py, text that a spreadsheet would run as a formula gets a leading apostrophe.
function downloadCsv(name, records) {
  const cell = (value) => typeof value === "number" ? String(+value.toFixed(5))
    : typeof value === "string" ? `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"` : String(value ?? "");
  const lines = [Object.keys(records[0]), ...records.map(Object.values)].map((cells) => `${cells.map(cell).join(",")}\n`);
  downloadText(name, `\uFEFF${lines.join("")}`, "text/csv");
}

async function downloadPng(name, { text, height }) {
  const image = el("img", { src: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}` });
  await image.decode();
  const canvas = el("canvas", { width: PNG_WIDTH, height: Math.round(height * PNG_WIDTH / FILE_WIDTH) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  if (!png) throw new Error("This chart is too long for a PNG. Download it as SVG.");
  downloadText(name, png, "image/png");
}

const ruler = el("canvas").getContext("2d");

function textWidth(text, size) {
  ruler.font = `${size}px ${FILE_FONT}`;
  return ruler.measureText(text).width;
}

// Lines break between words, or anywhere in a word that is too long for one.
function wrapped(text, size, room) {
  const lines = [""], fits = (some) => textWidth(some.trimEnd(), size) <= room;
  for (const word of text.replace(/\s+/g, " ").split(/(?<= )/)) {
    for (const piece of fits(word) ? [word] : word) {
      if (!fits(lines.at(-1) + piece)) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trim()).filter(Boolean);
}

function standalone(draw, { title, axis, across, note }) {
  const room = FILE_WIDTH - 2 * FILE_MARGIN;
  let top = 10;
  const paragraph = (words, size, attributes) => wrapped(words ?? "", size, room / (attributes["font-weight"] ? 1.1 : 1)).map(
    (line) => svg("text", { y: top += Math.round(1.35 * size), "font-size": size, ...attributes }, line));
  const head = [paragraph(title, 16, { fill: PAINT.ink, "font-weight": "bold" }), paragraph(axis, 12, { fill: PAINT.soft })];
  const { shapes, height } = draw(room), body = svg("g", { transform: `translate(0 ${top + 12})` }, shapes);
  top += 12 + height;
  const foot = [paragraph(across, 12, { fill: PAINT.soft, x: room / 2, "text-anchor": "middle" })];
  top += 6;
  foot.push(paragraph([note].flat().filter(Boolean).join(" "), 11, { fill: PAINT.soft }));
  const size = { width: FILE_WIDTH, height: top + FILE_MARGIN };
  const picture = svg("svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": FILE_FONT },
    svg("title", {}, title), svg("rect", { ...size, fill: PAINT.paper }), svg("g", { transform: `translate(${FILE_MARGIN} 0)` }, head, body, foot));
  // XML cannot hold these characters, which a user's text may have.
  const text = new XMLSerializer().serializeToString(picture).replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ");
  return { text: `<?xml version="1.0" encoding="UTF-8"?>\n${text}\n`, height: size.height };
}

// The page shows rows as HTML, which wraps and holds links. This draws the same for a file.
function rowsDrawing(rows, { format }, width) {
  const SIZE = 12, LINE = 14;
  const labels = rows.map((row) => wrapped([labelText(row), row.note].filter(Boolean).join(" "), SIZE, 0.36 * width));
  const figures = rows.map(({ value, low, high }) => format(value) + (low == null ? "" : ` (${format(low)} to ${format(high)})`));
  const widest = (texts) => Math.max(...texts.map((each) => textWidth(each, SIZE)), 0);
  const left = widest(labels.flat()) + 14, right = width - widest(figures) - 14;
  const { ticks, at } = rowScale(rows, 6), x = (value) => (left + at(value) * (right - left)).toFixed(1);
  const text = (attributes, words) => svg("text", { fill: PAINT.ink, "font-size": SIZE, "text-anchor": "end", ...attributes }, words);
  let top = 0;
  const marks = rows.map((row, i) => {
    const tall = LINE * Math.max(labels[i].length, 1) + 6, y = (top += tall) - tall / 2, [from, to] = endsOf(row);
    const colour = row.small || row.unclear ? PAINT.grey : PAINT.accent;
    return [
      labels[i].map((line, k) => text({ x: left - 14, y: top - tall + LINE * (k + 1) }, line)),
      svg("line", { x1: x(from), x2: x(to), y1: y, y2: y, stroke: colour, "stroke-width": row.low == null ? 2 : 5, opacity: 0.42 }),
      svg("circle", { cx: x(row.value), cy: y, r: 3.2, fill: row.small ? PAINT.paper : colour, stroke: colour }),
      text({ x: width, y: y + 4, fill: PAINT.soft }, figures[i]),
    ];
  });
  const axis = ticks.map((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y1: 0, y2: top + 2, stroke: tick ? PAINT.rule : PAINT.soft }),
    text({ x: x(tick), y: top + 16, fill: PAINT.soft, "font-size": 11, "text-anchor": "middle" }, tickText(format, tick))]);
  return { shapes: [axis, marks], height: top + 20 };
}
