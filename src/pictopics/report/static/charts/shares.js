// The charts of shares: of one topic by group, over time or in a regression, and of all topics by their changes.

import { intervalRows, lineChart } from "#charts/charts";
import { conditionsIn, filter, link, narrowedTo } from "#core/addresses";
import { constants, interval, isSample, isWeak, model, source, titleOf, topics } from "#core/model";
import { count, inPoints, percent, sentences } from "#core/wording";
import { hrefOf } from "#ui/subjects";

// A card has room for this many groups. Its CSV file has those shown; the view's has them all.
const GROUPS_ON_A_CARD = 16;
const SHARE_AXIS = "Mean share of an image";
export const itsImages = () => (isSample() ? "this report's sample of its images" : "its images");

const filterText = () =>
  conditionsIn(filter())
    .map((condition) => condition.join(": "))
    .join("; ");
// The last column of a CSV file.
const filterCell = () => filterText() && { filter: filterText() };

export function surveyNote() {
  const { weights, cluster } = model.survey;
  return sentences(
    filterText() && `Filtered by ${filterText()}.`,
    `The ${interval()}s treat the images as a sample and the topics as given.`,
    weights && `Images are weighted by “${weights}”.`,
    cluster && `Errors are clustered by “${cluster}”.`,
  );
}

/**
 * One topic's row of a grouping, a time series or the regression. `key` and `quantity` are their headings in a CSV file.
 * @param {Chart} chart
 * @param {Subject} topic
 * @param {string} key
 * @param {string} [quantity]
 * @returns {Point[]}
 */
export function estimates(chart, topic, key, quantity = "share") {
  const canFilter = key !== "term" && model.filters.includes(chart.column);
  return chart.keys.map((label, i) => {
    const [value, low, high] = [chart.value, chart.low, chart.high].map((grid) => grid[topic.column][i]);
    const size = chart.sizes[i];
    const small = chart.small[i];
    return {
      label,
      value,
      low,
      high,
      size,
      small,
      unclear: chart.clear && !chart.clear[topic.column][i],
      href: canFilter ? link("images", { topic: topic.number, ...narrowedTo(chart.column, label) }) : undefined,
      record: {
        topic: topic.number,
        name: topic.name,
        [key]: label,
        [quantity]: value,
        low,
        high,
        n_images: size,
        too_small: small,
        ...(chart.p && { p_adjusted: chart.p[topic.column][i] }),
        ...filterCell(),
      },
    };
  });
}

/** @param {string} title @param {string} axis */
const aboutShares = (title, axis) => ({ title, axis, note: surveyNote(), opens: itsImages() });

/**
 * Groups keep their order, unless there are too many. Then those that surely have most are shown. `only` names some.
 * @param {Chart} chart
 * @param {Subject} topic
 * @param {string[]} [only]
 */
export function groupChart(chart, topic, only) {
  const rows = estimates(chart, topic, "group").map((row) => ({ ...row, note: `(${count(row.size)})` }));
  /** @param {(row: Point) => number} measure @returns {(a: Point, b: Point) => number} */
  const by = (measure) => (a, b) => +a.small - +b.small || measure(b) - measure(a);
  const isCut = !only && rows.length > GROUPS_ON_A_CARD;
  const shown = only
    ? only.map((key) => rows.find((row) => row.label === key))
    : isCut
      ? rows
          .sort(by((row) => row.low))
          .slice(0, GROUPS_ON_A_CARD)
          .sort(by((row) => row.value))
      : rows;
  const about = aboutShares(
    `${titleOf(topic)}, by ${chart.column}`,
    `${SHARE_AXIS}. The number of images follows each group.`,
  );
  const foot = isCut && `The top ${GROUPS_ON_A_CARD} of ${count(rows.length)} groups.`;
  return intervalRows(shown, percent, { ...about, foot, note: sentences(foot, about.note) });
}

/** @param {Chart} series @param {Subject} topic */
function trendText({ trend }, { column }) {
  if (!trend || trend.small) return null;
  return `Trend: ${inPoints(trend.value[column])} points a ${trend.per} (${inPoints(trend.low[column])} to ${inPoints(trend.high[column])}).`;
}

/** @param {Chart} series @param {Subject} topic */
export function timeChart(series, topic) {
  const points = estimates(series, topic, "period").map((point, i) => ({ ...point, x: series.starts[i] }));
  const about = aboutShares(`${titleOf(topic)}, over time`, SHARE_AXIS);
  const foot = trendText(series, topic);
  return lineChart(points, {
    ...about,
    foot,
    across: series.period === series.column ? series.column : `${series.column}, by ${series.period}`,
    note: sentences(foot, about.note),
    runs: series.runs.map((run) => run.map((i) => points[i])),
  });
}

/**
 * A number has its own unit, so it gets its own scale. The terms of yes and no share one, and are ranked.
 * @param {Chart} chart
 * @param {Subject} topic
 */
export function regressionCharts(chart, topic) {
  const terms = estimates(chart, topic, "term", "estimate").map((term, i) => ({ ...term, note: chart.units[i] }));
  const levels = terms.filter((_, i) => !chart.isNumber[i]).sort((a, b) => +a.small - +b.small || b.value - a.value);
  const about = aboutShares(
    `${titleOf(topic)}: regression on ${chart.column}`,
    "Change in share with each term, in percentage points",
  );
  return [...terms.filter((_, i) => chart.isNumber[i]).map((term) => [term]), levels]
    .filter((rows) => rows.length > 0)
    .map((rows) =>
      intervalRows(rows, inPoints, { ...about, note: sentences(whatIsClear("topics and terms"), about.note) }),
    );
}

/**
 * Unless a `period` is asked for, this takes the shortest in which most periods have enough images.
 * @param {string} column
 * @param {string} [period]
 * @returns {Promise<Chart>}
 */
export async function timeSeries(column, period) {
  const series = await source.chart("time", [column], filter(), period);
  const longer = series.periods?.[series.periods.indexOf(series.period) + 1];
  const isThin = longer && 2 * series.small.filter(Boolean).length > series.small.length;
  return isThin && series.period !== period
    ? timeSeries(column, longer).then((next) => (next.keys?.length > 1 ? next : series))
    : series;
}

/**
 * This is 1 for a clear rise, -1 for a clear fall, and 0 if it could be chance.
 * @param {Change} change
 * @param {Subject} topic
 */
export const directionOf = (change, { column }) => change.direction[column];
export const whatIsClear = (tests = "topics") =>
  `Clear means that the p-value, adjusted for the number of ${tests}, is below ${(1 - constants.intervalLevel).toFixed(2)}. The others are grey.`;

/**
 * The clear rises first, largest first, and the clear falls last. Too few images give no ranking.
 * @param {Change} change
 */
export const byChange = (change) =>
  change.small
    ? [...topics]
    : [...topics].sort(
        (a, b) => directionOf(change, b) - directionOf(change, a) || change.value[b.column] - change.value[a.column],
      );

/**
 * The chart, and the records of its CSV file. `more(topic)` gives the rest of a row, and `facts(topic)` the rest of its record.
 * @param {Change} change
 * @param {Subject[]} ranked
 * @param {ChartOptions} about
 * @param {{ quantity: string, more(topic: Subject): Partial<Point>, facts(topic: Subject): CsvRecord }} options
 */
export function changeChart(change, ranked, about, { quantity, more, facts }) {
  const rows = ranked.map((topic) => {
    const [value, low, high, p] = [change.value, change.low, change.high, change.p].map((each) => each[topic.column]);
    return {
      label: titleOf(topic),
      note: isWeak(topic) && "(weak)",
      value,
      low,
      high,
      small: change.small,
      href: hrefOf(topic),
      unclear: directionOf(change, topic) === 0,
      ...more(topic),
      record: {
        topic: topic.number,
        name: topic.name,
        [quantity]: value,
        low,
        high,
        ...facts(topic),
        too_small: change.small,
        p_adjusted: p,
        ...filterCell(),
      },
    };
  });
  const note = sentences(about.note, whatIsClear(), surveyNote());
  const chart = intervalRows(rows, about.format ?? inPoints, { ...about, note, opens: "the topic" });
  return { chart, records: rows.map((row) => row.record) };
}
