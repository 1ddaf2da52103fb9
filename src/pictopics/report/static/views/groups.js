// The views of shares by group and over time, of the regression, and of an outcome.

import { downloadCsv, fileStem } from "#charts/files";
import {
  byChange,
  changeChart,
  directionOf,
  estimates,
  groupChart,
  itsImages,
  regressionCharts,
  surveyNote,
  timeChart,
  timeSeries,
  whatIsClear,
} from "#charts/shares";
import { filter, here, link, picked } from "#core/addresses";
import { el } from "#core/dom";
import { cardOf, isUpright, model, source, tooFew, topics } from "#core/model";
import { main } from "#core/router";
import { later, paged } from "#core/visit";
import { count, countOf, percent } from "#core/wording";
import { framedImages } from "#ui/cards";
import { button, code, soft, warning } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";
import { linkTo, weakBadge } from "#ui/subjects";

/** @param {Subject} topic @param {Content} chart */
function chartCard(topic, chart) {
  return el(
    ".card",
    {},
    model.nPictures > 0 && el(".strip", {}, framedImages(cardOf(topic).exemplars, isUpright() ? 5 : 3, topic, 160)),
    el(".body", {}, el("h3", {}, linkTo(topic), " ", weakBadge(topic)), chart),
  );
}

/** @param {string} kind @param {Subject[]} ranked @param {(topic: Subject) => Content} draw */
const chartCards = (kind, ranked, draw) =>
  paged(kind, ranked, el(".cards.charts"), (topic) => chartCard(topic, draw(topic)), { size: 100, endless: true });

/** @param {Chart} chart */
const byContrast = (chart) => chart.byContrast.map((column) => topics[column]);

/** @param {string} title @param {() => CsvRecord[]} records @param {string} [name] */
const tableButton = (title, records, name) =>
  button(
    "Download the table",
    () => downloadCsv(`${fileStem(name ?? main.querySelector("h1").textContent)}.csv`, records()),
    {
      title: `${title}, as CSV`,
      class: "last",
    },
  );

/** @param {Chart} chart @param {string} key @param {string} [quantity] */
const wholeTableButton = (chart, key, quantity) =>
  tableButton(`Every topic and ${key}`, () =>
    topics.flatMap((topic) => estimates(chart, topic, key, quantity).map((point) => point.record)),
  );

/**
 * What a ranking amounts to, in words. `up` and `down` say what the topics at its two ends do.
 * @param {Change} change
 * @param {string} up
 * @param {string} down
 */
function rankingSummary(change, up, down) {
  if (change.small) return warning(`${tooFew()}, so the topics are not ranked.`);
  /** @param {number} direction */
  const n = (direction) => topics.filter((topic) => directionOf(change, topic) === direction).length;
  return soft(`${up}: ${countOf(n(1), "topic")}. ${down}: ${count(n(-1))}. `, whatIsClear());
}

/**
 * A ranking of all the topics, beside a card for each in the same order.
 * @param {string} title
 * @param {Content} words
 * @param {Content} chart
 * @param {Content} cards
 */
const ranking = (title, words, chart, cards) =>
  el(".ranking", {}, el("section.panel", {}, el("h2", {}, title), words, chart), el("div", {}, cards));

/**
 * What the view shows of two groups, and the button that downloads it.
 * @param {Chart} chart
 * @param {string[]} pair
 * @param {(topic: Subject) => Content} draw
 */
async function comparison(chart, [one, other], draw) {
  const change = await source.difference(chart, one, other, filter());
  if (change.problem) return { content: warning(change.problem), download: null };
  const [i, j] = [one, other].map((key) => chart.keys.indexOf(key));
  const ranked = byChange(change);
  const title = `${one} compared with ${other}`;
  const both = change.nBoth
    ? `; ${count(change.nBoth)} ${change.nBoth === 1 ? "is" : "are"} in both, which the intervals allow for`
    : "";
  const note = `${one} has ${countOf(chart.sizes[i], "image")} and ${other} has ${count(chart.sizes[j])}${both}.`;
  const axis = `Share in ${one} minus share in ${other}, in percentage points.`;
  const { chart: differences, records } = changeChart(
    change,
    ranked,
    { title, axis, note },
    {
      quantity: "difference",
      more: ({ column }) => ({
        detail: [i, j].map(
          (k) => `${chart.keys[k]}: ${percent(chart.value[column][k])} in ${countOf(chart.sizes[k], "image")}`,
        ),
      }),
      facts: ({ column }) => ({
        group: one,
        other,
        share: chart.value[column][i],
        other_share: chart.value[column][j],
        n_images: chart.sizes[i],
        other_n_images: chart.sizes[j],
        n_in_both: change.nBoth,
      }),
    },
  );
  const content = ranking(
    title,
    [soft(`${axis} ${note}`), rankingSummary(change, `Clearly more in ${one}`, `In ${other}`)],
    differences,
    await chartCards("compared", ranked, draw),
  );
  return { content, download: tableButton("Every topic's difference", () => records, title) };
}

/**
 * The two groups that the address names as `one` and `other`, if any, and the menus that choose them.
 * @param {Chart} chart
 * @param {Query} query
 */
function chosenPair(chart, query) {
  const keys = chart.comparable ?? chart.keys;
  const places = new Map(chart.keys.map((key, i) => [key, i]));
  /** @param {string} key */
  const nIn = (key) => chart.sizes[places.get(key)];
  /** @param {string[]} some */
  const options = (some) =>
    some.map((key) => [key, `${key} (${count(nIn(key))}${chart.small[places.get(key)] ? ", too few" : ""})`]);
  const one = keys.length > 1 && keys.includes(query.one) ? query.one : null;
  const others = keys.filter((key) => key !== one);
  const other = others.includes(query.other)
    ? query.other
    : chart.period
      ? others[0]
      : [...others].sort((a, b) => nIn(b) - nIn(a))[0];
  const menus = el(
    ".pair",
    {},
    keys.length > 1 && menu("Compare", [["", "nothing"], ...options(keys)], one, (key) => here({ one: key })),
    one && menu("Compare with", options(others), other, (key) => here({ other: key }), "with"),
    keys.length < chart.keys.length &&
      el(
        "span.soft",
        {},
        keys.length > 1 && `These are the ${count(keys.length)} largest groups. `,
        code("pictopics serve"),
        " compares any two.",
      ),
  );
  return { pair: one && [one, other], menus };
}

/**
 * The report has the charts that it had room for, and the workbench makes one for any column.
 * @param {ChartKind} kind
 */
export const chartable = (kind) =>
  !source.live
    ? model.charts[kind]
    : kind === "time"
      ? model.dates
      : [...new Set([...model.charts.groups, ...model.filters])];

/**
 * `show(chart)` gives the view's controls and its content.
 * @param {ChartKind} kind
 * @param {Query} query
 * @param {string} title
 * @param {(column: string) => Promise<Chart>} load
 * @param {(chart: Chart) => Promise<Content>} show
 */
function chartsView(kind, query, title, load, show) {
  const names = chartable(kind);
  const column = names.includes(query.by) ? query.by : names[0];
  return (
    column && [
      el(
        ".top",
        {},
        el("h1", {}, `${title} ${column}`),
        el(
          ".controls",
          {},
          names.length > 1 && menu("Column", namesAsOptions(names), column, (by) => link(kind, { by })),
        ),
      ),
      later(async () => {
        const chart = await load(column);
        return chart.problem ? warning(chart.problem) : show(chart);
      }),
    ]
  );
}

/** @param {Chart} chart */
const readingHint = (chart) =>
  soft(
    surveyNote(),
    el(
      "span.on-screen",
      {},
      " Point at a chart, or use Tab and the arrow keys, to read it",
      model.filters.includes(chart.column) && `; a point opens ${itsImages()}`,
      ".",
    ),
  );

/** @param {string} _ @param {Query} query */
export const groupsView = (_, query) =>
  chartsView(
    "groups",
    query,
    "Topic shares by",
    (column) => source.chart("groups", [column], filter()),
    async (chart) => {
      const { pair, menus } = chosenPair(chart, query);
      const compared = pair && (await comparison(chart, pair, (topic) => groupChart(chart, topic, pair)));
      return [
        readingHint(chart),
        el(
          ".controls",
          {},
          menus,
          !pair && el("span.soft", {}, "The topics that differ most come first."),
          pair ? compared.download : wholeTableButton(chart, "group"),
        ),
        pair ? compared.content : await chartCards("groups", byContrast(chart), (topic) => groupChart(chart, topic)),
      ];
    },
  );

const TIME_ORDERS = [
  ["", "rise"],
  ["fall", "fall"],
  ["contrast", "difference between periods"],
];

/** @param {Chart} series @param {string} order */
async function trends(series, order) {
  const { trend } = series;
  /** @param {Subject} topic */
  const draw = (topic) => timeChart(series, topic);
  if (!trend || order === "contrast") return chartCards("time", byContrast(series), draw);
  const ranked = order === "fall" && !trend.small ? byChange(trend).reverse() : byChange(trend);
  const axis = `The slope of a straight line through each topic's shares, in percentage points a ${trend.per}.`;
  const { chart } = changeChart(
    trend,
    ranked,
    { title: `Rise and fall over time (${series.column})`, axis, note: `${countOf(trend.size, "dated image")}.` },
    {
      quantity: `change_per_${trend.per}`,
      more: () => ({ size: trend.size }),
      facts: () => ({ n_images: trend.size }),
    },
  );
  return ranking(
    "Rise and fall",
    [soft(axis, " A peak in the middle has no slope."), rankingSummary(trend, "Clearly rising", "Clearly falling")],
    chart,
    await chartCards("time", ranked, draw),
  );
}

/** @param {string} _ @param {Query} query */
export const timeView = (_, query) =>
  chartsView(
    "time",
    query,
    "Topic shares over",
    (column) => timeSeries(column, query.period),
    async (series) => {
      const { pair, menus } = chosenPair(series, query);
      const compared = pair && (await comparison(series, pair, (topic) => timeChart(series, topic)));
      return [
        readingHint(series),
        el(
          ".controls",
          {},
          series.periods.length > 1 &&
            menu("Period", namesAsOptions(series.periods), series.period, (period) =>
              here({ period, one: null, other: null }),
            ),
          series.trend && !pair && menu("Rank by", TIME_ORDERS, query.sort, (sort) => here({ sort })),
          menus,
          pair ? compared.download : wholeTableButton(series, "period"),
        ),
        pair ? compared.content : await trends(series, query.sort),
      ];
    },
  );

export const canRegress = () => (source.live ? model.columns : model.charts.regression).length > 0;

/** The address names the covariates as on0, on1 and so on. @param {Query} query */
const covariatesIn = (query) => [
  ...new Set(
    Object.values(picked(query, (key, value) => source.live && /^on\d$/.test(key) && model.columns.includes(value))),
  ),
];

/** @param {string[]} columns @param {string} caption @param {boolean} isOptional @param {(on: Query) => string} hrefOf */
function covariateMenus(columns, caption, isOptional, hrefOf) {
  /** @param {number} i @returns {(name: string) => string} */
  const hrefWith = (i) => (name) =>
    hrefOf(
      Object.fromEntries(
        Object.assign([...columns], { [i]: name })
          .filter(Boolean)
          .map((each, k) => [`on${k}`, each]),
      ),
    );
  const names = namesAsOptions([...new Set([...columns, ...model.columns])]);
  return [...columns, ""]
    .slice(0, Math.min(model.columns.length, 10))
    .map((name, i) =>
      menu(
        `Covariate ${i + 1}`,
        [...(i || isOptional ? [["", i ? "nothing else" : "nothing"]] : []), ...names],
        name,
        hrefWith(i),
        i ? "and" : caption,
      ),
    );
}

/** @param {Outcome} found @param {string} column @param {boolean} isLog */
async function outcomeRanking(found, column, isLog) {
  const ranked = byChange(found);
  /** @param {number} value */
  const format = (value) =>
    `${value > 0 ? "+" : ""}${isLog ? percent(value, 0) : value.toLocaleString("en", { maximumSignificantDigits: 3 })}`;
  const shown = isLog ? Math.expm1 : Number;
  const title = `Each topic's association with ${column}`;
  const axis = `The difference in ${column} for 10 points more of the topic`;
  const { chart, records } = changeChart(
    found,
    ranked,
    { title, axis, note: found.compares, format },
    {
      quantity: "estimate",
      more: ({ column: k }) => ({
        value: shown(found.value[k]),
        low: shown(found.low[k]),
        high: shown(found.high[k]),
        small: found.untested[k],
      }),
      facts: () => ({ outcome: found.outcome, n_images: found.size }),
    },
  );
  return [
    el(
      ".top",
      {},
      soft(
        found.compares,
        ` It rests on ${countOf(found.size, "image")}`,
        found.nLeftOut > 0 && `, and leaves out ${count(found.nLeftOut)} with an empty cell`,
        ".",
      ),
      tableButton("Every topic's estimate", () => records, title),
    ),
    ranking(
      axis,
      rankingSummary(found, "Clearly higher", "Clearly lower"),
      chart,
      await chartCards("outcome", ranked, () => null),
    ),
  ];
}

/** @param {string} _ @param {Query} query */
export function outcomeView(_, query) {
  const outcome = model.numbers?.find((name) => name === query.outcome) ?? model.numbers?.[0];
  const covariates = covariatesIn(query).filter((name) => name !== outcome);
  const scales = [
    ["", "as it is"],
    ["1", "logarithmic"],
  ];
  return (
    outcome && [
      el("h1", {}, `Each topic's association with ${outcome}`),
      el(
        ".controls",
        {},
        menu("Outcome", namesAsOptions(model.numbers), outcome, (name) => here({ outcome: name })),
        menu("Scale", scales, query.log, (log) => here({ log })),
        covariateMenus(covariates, "Holding fixed", true, (on) => link("outcome", { outcome, log: query.log, ...on })),
      ),
      later(async () => {
        const found = await source.outcome([outcome, ...covariates], Boolean(query.log), filter());
        return found.problem ? warning(found.problem) : outcomeRanking(found, outcome, Boolean(query.log));
      }),
    ]
  );
}

/** @param {string} _ @param {Query} query */
export function regressionView(_, query) {
  if (!canRegress()) return null;
  const asked = covariatesIn(query);
  const usual = model.covariates.length ? model.covariates : [model.dates?.[0] ?? model.filters[0]];
  const columns = asked.length ? asked : usual;
  return [
    el(
      ".top",
      {},
      el("h1", {}, `Regression on ${columns.join(", ")}`),
      model.numbers?.length > 0 && el("a.button", { href: link("outcome") }, "How a number goes with each topic…"),
    ),
    source.live &&
      el(
        ".controls",
        {},
        covariateMenus(columns, "Regress on", false, (on) => link("regression", on)),
      ),
    later(async () => {
      const chart = await source.chart("regression", columns, filter());
      return chart.problem
        ? warning(chart.problem)
        : [
            el(
              ".top",
              {},
              soft(
                "The change in a topic's share with each term, in percentage points, with the other terms held fixed. ",
                `It rests on ${countOf(chart.sizes[0], "image")}`,
                chart.nLeftOut > 0 && `, and leaves out ${count(chart.nLeftOut)} with no value in one of these columns`,
                ". The topics with the clearest changes come first. ",
                `${whatIsClear("topics and terms")} `,
                surveyNote(),
              ),
              wholeTableButton(chart, "term", "estimate"),
            ),
            await chartCards("regression", byContrast(chart), (topic) => regressionCharts(chart, topic)),
          ];
    }),
  ];
}
