// Two kinds of chart: rows of estimates with intervals, and lines.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Each row is {label, value, low, high}. The scale includes zero, marked by a line if any value is negative.
function intervalRows(rows, format = percent) {
  const least = Math.min(0, ...rows.map((row) => row.low ?? row.value));
  const span = Math.max(0, ...rows.map((row) => row.high ?? row.value)) - least || 1;
  const at = (value) => percent((value - least) / span, 2);
  return el(".rows", {}, rows.map(({ label, value, low, high }) => {
    const title = low == null ? format(value) : `${format(value)} (${interval()} ${format(low)} to ${format(high)})`;
    const [from, to] = low == null ? [Math.min(0, value), Math.max(0, value)] : [low, high];
    return [
      el("span", { title: label.textContent ?? label }, label),
      el(".range", { title, role: "img", "aria-label": title },
        least < 0 && el("u", { style: `left:${at(0)}` }),
        el("i", { style: `left:${at(from)};width:${percent((to - from) / span, 2)}` }),
        el("b", { style: `left:${at(value)}` })),
      el("span.figure", { title }, format(value)),
    ];
  }));
}

function roundTicks(least, most) {
  const rough = (most - least || Math.abs(most) || 1) / 3, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.floor(least / step), last = Math.max(Math.ceil(most / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

const quantile = (values, part) => values.sort((a, b) => a - b)[Math.ceil(part * (values.length - 1))];

// Cut a series wherever several periods in a row have no images.
function unbrokenRuns(points) {
  const steps = points.slice(1).map((p, i) => p.x - points[i].x), usual = quantile([...steps], 0.5);
  const starts = [0, ...steps.flatMap((step, i) => step > 3.5 * usual ? [i + 1] : [])];
  return starts.map((start, i) => points.slice(start, starts[i + 1]));
}

// Each point is {x, label, value} with an optional {low, high}, in order of x. The line joins those of each of `runs`.
// The widest intervals leave the chart at its top, or a period with one image would flatten all the rest.
function lineChart(points, description, { format = percent, fromZero = true, runs = [points] } = {}) {
  const [width, height, left, right, top, bottom] = [340, 170, 58, 26, 8, 22];
  const ticks = roundTicks(
    Math.min(...(fromZero ? [0] : []), ...points.map((p) => p.low ?? p.value)),
    Math.max(...points.map((p) => p.value), quantile(points.map((p) => p.high ?? p.value), 0.75)));
  const span = points.at(-1).x - points[0].x || 1;
  const x = (p) => left + (p.x - points[0].x) / span * (width - left - right);
  const y = (value) => Math.max(0, top + (ticks.at(-1) - value) / (ticks.at(-1) - ticks[0]) * (height - top - bottom));
  const trace = (some, key) => some.map((p) => `${x(p)},${y(p[key])}`).join(" ");
  let free = -Infinity;
  const labelled = points.filter((p) => x(p) >= free && (free = x(p) + 22 + 6.5 * String(p.label).length));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    ticks.map((tick) => [
      svg("line", { class: "rule", x1: left, x2: width - right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, format(tick).replace(".0%", "%"))]),
    labelled.map((p) => svg("text", { x: x(p), y: height - 5, "text-anchor": "middle" }, String(p.label))),
    runs.map((run) => [
      run[0].low != null && svg("polygon", { class: "band", points: `${trace(run, "high")} ${trace([...run].reverse(), "low")}` }),
      svg("polyline", { class: "line", points: trace(run, "value") })]),
    (points.length <= 60 ? points : runs.filter((run) => run.length === 1).flat()).map((p) => svg("circle", { class: "mark", cx: x(p), cy: y(p.value), r: p.chosen ? 6 : 2.5 },
      svg("title", {}, `${p.label}: ${format(p.value)}` + (p.low == null ? "" : ` (${format(p.low)} to ${format(p.high)})`)))));
}

// One topic's row of a grouping, a time series or the regression.
const estimates = (chart, topic) => chart.keys.map((label, i) => ({
  label, value: chart.value[topic.column][i], low: chart.low?.[topic.column][i], high: chart.high?.[topic.column][i],
}));

// Groups keep their order, unless there are more than `most`. Then those that surely have most are shown.
function groupChart(grouping, topic, most) {
  const rows = estimates(grouping, topic).map((row, i) => ({
    ...row, label: el("a", { href: link("images", { topic: topic.number, [WHERE + grouping.column]: row.label }) },
      row.label, el("span.soft", {}, ` (${count(grouping.sizes[i])})`)),
  }));
  const surest = () => rows.sort((a, b) => (b.low ?? b.value) - (a.low ?? a.value)).slice(0, most).sort((a, b) => b.value - a.value);
  return intervalRows(rows.length > most ? surest() : rows);
}

function timeChart(series, topic) {
  const points = estimates(series, topic).map((point) => ({ ...point, x: Date.parse(point.label.replace(/^\d+/, (year) => year.padStart(4, "0"))) }));
  return lineChart(points, `Share of ${titleOf(topic)} by ${series.column}`, { runs: unbrokenRuns(points) });
}

const regressionChart = (chart, topic) => intervalRows(estimates(chart, topic),
  (change) => `${change > 0 ? "+" : ""}${(100 * change).toFixed(2)}`);
