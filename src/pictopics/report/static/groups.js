// Shares by group and over time, and the regression.

function chartCard(topic, chart) {
  return el(".card", {},
    source.nPictures > 0 && el(".strip", {}, topic.exemplars.slice(0, 3).map((row) => framedImage(source.image(row), topic, 140))),
    el(".body", {}, el("h3", {}, linkTo(topic)), chart));
}

function surveyNote() {
  const { weights, cluster } = data.survey;
  return [` The ${INTERVAL}s treat the images as a sample and the topics as given.`,
    weights && ` Images are weighted by “${weights}”.`, cluster && ` Errors are clustered by “${cluster}”.`];
}

// Sort the topics by the widest gap between any two of their intervals.
function byContrast(chart) {
  const gap = ({ column }) => Math.max(...chart.low[column]) - Math.min(...chart.high[column]);
  return [...topics].sort((a, b) => gap(b) - gap(a));
}

function chartsView(path, charts, query, title, draw) {
  const chart = charts[query.by] ?? charts[0];
  return chart && [
    el("h1", {}, `${title} ${chart.column}`),
    soft("The topics that differ most come first.", surveyNote()),
    el(".controls", {}, charts.length > 1 && menu("Column", charts.map((each, i) => [i, each.column]), query.by, (by) => link(path, { by }))),
    paged(byContrast(chart), el(".cards"), (topic) => chartCard(topic, draw(chart, topic))),
  ];
}

const groupsView = (_, query) => chartsView("groups", data.groups, query, "Topic shares by", (chart, topic) => groupChart(chart, topic, 8));
const timeView = (_, query) => chartsView("time", data.times, query, "Topic shares over", timeChart);

function regressionView() {
  return data.regression && [
    el("h1", {}, `Regression on ${data.regression.column}`),
    soft("The change in a topic's share with each term, in percentage points, with the other terms held fixed.", surveyNote()),
    paged(topics, el(".cards"), (topic) => chartCard(topic, regressionChart(topic))),
  ];
}
