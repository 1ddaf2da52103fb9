// Two kinds of chart: rows of estimates with intervals, and lines.
//
// A point or row is {label, value}, with any of: `low` and `high`; `size`, its number of images; `small`, if those or
// their clusters are too few; `href`; `detail`, a line for its readout; and `record`, its row in the CSV file.
// `about` has the `title`, `axis` and `note` of the downloaded files, a `format` for values, and what a link `opens`.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The colours of downloaded charts. In the page, the style sheet overrides them.
const PAINT = { ink: "#1d2130", soft: "#5b6174", grey: "#8a8f9e", rule: "#dfddd5", accent: "#0068a3", paper: "#fff" };
const tooFew = () => data.tooFew[0].toUpperCase() + data.tooFew.slice(1);
const labelText = (point) => String(point.label.textContent ?? point.label);
const tickText = (format, tick) => format(tick).replace(/(\.\d*?)0+(%?)$/, "$1$2").replace(/\.(%?)$/, "$1");

function roundTicks(least, most, n = 3) {
  const rough = (most - least || Math.abs(most) || 1) / n, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.floor(least / step), last = Math.max(Math.ceil(most / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

// The values that a scale must hold. The wide intervals of small groups run off the chart, or they would fill it.
const extentOf = (points) => points.flatMap((p) => p.small || p.low == null ? [p.value] : [p.low, p.high]);

// `at` gives a value's place, from 0 to 1, on a scale that includes zero.
function rowScale(rows, nTicks) {
  const values = extentOf(rows), least = Math.min(0, ...values), most = Math.max(0, ...values), span = most - least || 1;
  const ticks = roundTicks(least, most, nTicks).filter((tick) => tick >= least && tick <= least + span);
  return { ticks, at: (value) => Math.min(Math.max((value - least) / span, 0), 1), hasBothSigns: least < 0 };
}

const endsOf = ({ value, low, high }) => low == null ? [Math.min(0, value), Math.max(0, value)] : [low, high];

// A row that is `unclear` is drawn in grey, as is a small one.
function intervalRows(rows, format = percent, about = {}) {
  about = { ...about, format };
  const { ticks, at, hasBothSigns } = rowScale(rows, 3), left = (value) => `left:${percent(at(value), 2)}`;
  const hasIntervals = rows.some((row) => row.low != null);
  const elements = rows.map((row) => {
    const [from, to] = endsOf(row), isRead = row.href || row.low != null;
    return el(`${row.href ? "a" : ""}.row${row.small ? ".small" : ""}${row.unclear ? ".unclear" : ""}`,
      !isRead ? {} : { href: row.href, tabindex: -1, role: !row.href && "img", "aria-label": readoutLines(row, about).join(". ") },
      el("span", {}, row.label, row.note && el("span.soft", {}, ` ${row.note}`), row.small && " †"),
      el(".range", {}, hasBothSigns && el("u", { style: left(0) }),
        el(row.low == null ? "i.stem" : "i", { style: `${left(from)};width:${percent(at(to) - at(from), 2)}` }), el("b", { style: left(row.value) })),
      el("span.figure", {}, format(row.value)));
  });
  const scale = hasIntervals && el(".scale", { "aria-hidden": true }, ticks.map((tick) => el("span", { style: left(tick) }, tickText(format, tick))));
  readRows(elements, rows, about);
  return chartFrame(el(".rows", {}, elements, scale), rows, about, (width) => rowsDrawing(rows, about, width));
}

const quantile = (values, part) => values.sort((a, b) => a - b)[Math.ceil(part * (values.length - 1))];

// Cut a series wherever several periods in a row are missing.
function unbrokenRuns(points) {
  const steps = points.slice(1).map((p, i) => p.x - points[i].x), usual = quantile([...steps], 0.5);
  const starts = [0, ...steps.flatMap((step, i) => step > 3.5 * usual ? [i + 1] : [])];
  return starts.map((start, i) => points.slice(start, starts[i + 1])).filter((run) => run.length > 0);
}

// The points that get a label on the axis: round years or numbers if there are some, and otherwise as many as fit.
function labelledPoints(points, x) {
  const room = (p) => 12 + 6.5 * labelText(p).length;
  const fit = (some) => some.length > 1 && some.every((p, i) => i === 0 || x(p) - x(some[i - 1]) >= room(p));
  const round = [1, 5, 10, 20, 50, 100].map((step) => points.filter((p) => step === 1 || +labelText(p).replace(/s$/, "") % step === 0)).find(fit);
  let free = -Infinity;
  return round ?? points.filter((p) => x(p) >= free && (free = x(p) + room(p) + 10));
}

// Gives the `shapes`, and each point's place as `x` and `y`.
function lineDrawing(points, { format, fromZero = true, runs = [points] }, width, height) {
  const [left, right, top, bottom] = [46, 24, 8, 22], values = extentOf(points);
  const ticks = roundTicks(Math.min(...(fromZero ? [0] : []), ...values), Math.max(...values), height / 42);
  const span = points.at(-1).x - points[0].x || 1, tenths = (length) => Math.round(10 * length) / 10;
  const x = (p) => tenths(left + 6 + (p.x - points[0].x) / span * (width - left - right - 6));
  const y = (value) => tenths(top + (ticks.at(-1) - value) / (ticks.at(-1) - ticks[0]) * (height - top - bottom));
  const trace = (some, key) => some.map((p) => `${x(p)},${y(p[key])}`).join(" ");
  const text = (attributes, words) => svg("text", { fill: PAINT.soft, "font-size": 11, ...attributes }, words);
  const alone = new Set(runs.filter((run) => run.length === 1).flat()), stroke = { stroke: PAINT.accent, "stroke-width": 2, "stroke-linejoin": "round" };
  const shapes = [
    ticks.map((tick) => [
      svg("line", { class: "rule", stroke: PAINT.rule, x1: left, x2: width - right + 6, y1: y(tick), y2: y(tick) }),
      text({ x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, tickText(format, tick))]),
    labelledPoints(points, x).map((p) => text({ x: x(p), y: height - 5, "text-anchor": "middle" }, labelText(p))),
    runs.map((run) => [
      run[0].low != null && svg("polygon", { class: "band", ...stroke, fill: PAINT.accent, opacity: 0.18, points: `${trace(run, "high")} ${trace([...run].reverse(), "low")}` }),
      svg("polyline", { class: "line", ...stroke, fill: "none", points: trace(run, "value") })]),
    points.filter((p) => points.length <= 60 || p.small || alone.has(p)).map((p) => svg("circle", {
      cx: x(p), cy: y(p.value), r: p.chosen ? 6 : 2.5,
      ...(p.small ? { class: "hollow", fill: PAINT.paper, stroke: PAINT.soft } : { class: "mark", fill: PAINT.accent }),
    })),
  ];
  return { shapes, height, x, y };
}

// Each point also has an `x`, and they come in its order. The line joins those of each of `options.runs`.
function lineChart(points, title, options = {}) {
  const about = { format: percent, title, ...options }, [width, height] = [340, 170];
  const { shapes, x, y } = lineDrawing(points, about, width, height);
  const cursor = svg("circle", { class: "cursor", r: 5 });
  const drawing = svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true }, shapes, cursor);
  const plot = el("a.plot", { tabindex: 0, role: !points[0].href && "img", "aria-label": `${title}. The arrow keys read its points.` }, drawing);
  const nearest = (event) => {
    const box = drawing.getBoundingClientRect(), distances = points.map((p) => Math.abs(x(p) - (event.clientX - box.left) / box.width * width));
    return distances.indexOf(Math.min(...distances));
  };
  readPoints(plot, points, about, nearest, (point) => fill(cursor, { cx: x(point), cy: y(point.value) }, []));
  return chartFrame(plot, points, about, (wide) => lineDrawing(points, about, wide, 300));
}
