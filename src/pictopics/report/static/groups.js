// Shares by group and over time, and the regression.

function chartCard(topic, chart) {
  return el(".card", {},
    data.nPictures > 0 && el(".strip", {}, frames(cardOf(topic).exemplars, isUpright() ? 4 : 3, topic, 160)),
    el(".body", {}, el("h3", {}, linkTo(topic)), chart));
}

function surveyNote(chart) {
  const { weights, cluster } = data.survey;
  return [
    chart.low ? ` The ${interval()}s treat the images as a sample and the topics as given.`
      : [" Under a filter, the report gives the means of the images that it lists; ", code("pictopics serve"), " adds their intervals."],
    weights && ` Images are weighted by “${weights}”.`, chart.low && cluster && ` Errors are clustered by “${cluster}”.`];
}

// Sort the topics by the widest gap between any two of their intervals.
function byContrast({ value, low = value, high = value }) {
  const gap = ({ column }) => Math.max(...low[column]) - Math.min(...high[column]);
  return [...topics].sort((a, b) => gap(b) - gap(a));
}

const chartCards = (kind, columns, hint, order, draw) => later(async () => {
  const chart = await source.chart(kind, columns, filter());
  return chart.problem ? warning(chart.problem)
    : [soft(hint, surveyNote(chart)), await paged(kind, order(chart), el(".cards"), (topic) => chartCard(topic, draw(chart, topic)), { endless: true })];
});

// The report has the charts that it had room for, and the workbench makes one for any column.
const chartable = (kind) => !source.live ? data.charts[kind] : kind === "time" ? data.dates : [...new Set([...data.charts.groups, ...data.filters])];

function chartsView(kind, query, title, draw) {
  const names = chartable(kind), column = names.includes(query.by) ? query.by : names[0];
  return column && [
    el(".top", {}, el("h1", {}, `${title} ${column}`),
      el(".controls", {}, names.length > 1 && menu("Column", namesAsOptions(names), column, (by) => here({ by })))),
    chartCards(kind, [column], "The topics that differ most come first.", byContrast, draw),
  ];
}

const groupsView = (_, query) => chartsView("groups", query, "Topic shares by", (chart, topic) => groupChart(chart, topic, 8));
const timeView = (_, query) => chartsView("time", query, "Topic shares over", timeChart);

const canRegress = () => (source.live ? data.columns : data.charts.regression).length > 0;

// The address names the covariates as on0, on1 and so on.
function regressionView(_, query) {
  if (!canRegress()) return null;
  const asked = Object.values(picked(query, (key, value) => source.live && /^on\d$/.test(key) && data.columns.includes(value)));
  const usual = data.covariates.length ? data.covariates : [data.dates?.[0] ?? data.filters[0]], columns = asked.length ? [...new Set(asked)] : usual;
  const hrefWith = (i) => (name) => link("regression", Object.fromEntries(
    Object.assign([...columns], { [i]: name }).filter(Boolean).map((each, k) => [`on${k}`, each])));
  const covariate = (name, i) => menu(`Covariate ${i + 1}`, [...(i ? [["", "nothing else"]] : []), ...namesAsOptions([...new Set([...columns, ...data.columns])])],
    name, hrefWith(i), i ? "and" : "Regress on");
  return [
    el("h1", {}, `Regression on ${columns.join(", ")}`),
    source.live && el(".controls", {}, [...columns, ""].slice(0, Math.min(data.columns.length, 10)).map(covariate)),
    chartCards("regression", columns, "The change in a topic's share with each term, in percentage points, with the other terms held fixed.",
      () => topics, regressionChart),
  ];
}
