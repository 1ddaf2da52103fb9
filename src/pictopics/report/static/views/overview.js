// The overview of all topics.

import { here, link } from "#core/addresses";
import { el } from "#core/dom";
import {
  cardOf,
  constants,
  filtered,
  hasRecurrence,
  largestFirst,
  model,
  nPassing,
  sizeOf,
  source,
  TOPICS,
  topics,
} from "#core/model";
import { paged, visit } from "#core/visit";
import { countOf } from "#core/wording";
import { topicCard } from "#ui/cards";
import { editsLeftBehind, hiddenTopics, hide, merge } from "#ui/editing";
import { button, soft } from "#ui/elements";
import { menu } from "#ui/menus";
import { selection } from "#ui/selection";
import { isStrongMark } from "#views/audit";
import { recurrenceSummary, whatIsRecurrence } from "#views/quality";

// Each order compares two topics. Ties, and the default order, go by size.
/** @type {{ key: string, name: string, compare(a: Subject, b: Subject): number, applies?(): boolean }[]} */
const ORDERS = [
  { key: "", name: "size", compare: () => 0 },
  { key: "name", name: "name", compare: (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }) },
  {
    key: "contrast",
    name: "rise under the filter",
    compare: (a, b) => cardOf(b).share - b.share - (cardOf(a).share - a.share),
    applies: () => filtered && source.live,
  },
  {
    key: "steady",
    name: "recurrence, highest first",
    compare: (a, b) => (b.recurrence ?? -1) - (a.recurrence ?? -1),
    applies: hasRecurrence,
  },
  {
    key: "weak",
    name: "recurrence, lowest first",
    compare: (a, b) => (a.recurrence ?? 2) - (b.recurrence ?? 2),
    applies: hasRecurrence,
  },
];

/** @param {Level} level @param {Subject[]} some */
export const levelHeading = (level, some) =>
  el("h1", {}, `${countOf(some.length, level.noun)} in ${countOf(nPassing(), "image")}`);

// The audit of a large collection takes a while, so the workbench makes it only on its own page.
async function borderWarning() {
  if (source.live) return null;
  const audit = await source.audit({}, {});
  const borders = audit.shortcuts.filter(
    (each) => ["corners", "border"].includes(each.place) && each.strength >= constants.shortcutStrength,
  );
  const marks = audit.marks.filter(isStrongMark);
  const causes = [
    marks.length > 0 && `${countOf(marks.length, "mark")}, such as a stamp or a border`,
    borders.length > 0 && `${countOf(borders.length, "kind")} of blank corner, border or backdrop`,
  ].filter(Boolean);
  return (
    causes.length > 0 &&
    el(
      "p.warning",
      {},
      `“${audit.column}” can be predicted from ${causes.join(", and from ")}. `,
      el("a", { href: link("audit") }, "See the audit."),
    )
  );
}

function topicSelection() {
  const { selected } = visit.place;
  for (const key of selected.keys()) {
    const topic = topics.find((each) => each.key === key);
    topic ? selected.set(key, topic) : selected.delete(key);
  }
  /** @param {(some: Subject[]) => unknown} action @param {Subject[]} some */
  const act = (action, some) => () => {
    selected.clear();
    action(some);
  };
  return selection("topic", (/** @type {Subject[]} */ some) => [
    button("Merge", act(merge, some), { disabled: some.length < 2, class: "primary" }),
    button("Hide", act(hide, some), { disabled: some.length === topics.length }),
  ]);
}

/** @param {string} _ @param {Query} query */
export async function overview(_, query) {
  const ranked = largestFirst(TOPICS);
  const largest = Math.max(...ranked.map(sizeOf));
  const orders = ORDERS.filter(({ applies }) => !applies || applies());
  const example = ranked[0] && cardOf(ranked[0]).members[0];
  const chosen = source.live ? topicSelection() : null;
  ranked.sort((orders.find(({ key }) => key === query.sort) ?? orders[0]).compare);
  /** @param {Subject} topic */
  const card = (topic) =>
    el(".cell", {}, topicCard(topic, largest), chosen?.tickBox(topic.key, topic, `topic ${topic.number}`));
  return [
    el(
      ".top",
      {},
      levelHeading(TOPICS, ranked),
      el(
        ".controls",
        {},
        menu(
          "Sort by",
          orders.map(({ key, name }) => [key, name]),
          query.sort,
          (sort) => here({ sort }),
        ),
      ),
    ),
    soft(
      "A topic is a theme that images share, and an image holds several. ",
      model.nPictures > 0 && !model.wholePictures && ["Press ", el("kbd", {}, "H"), " to see where each lies. "],
      source.live && "Open one to rename or split it, or tick some to merge or hide them. ",
      model.nPictures > 0 &&
        example != null && [el("a", { href: link(`image/${example}`) }, "See one image read segment by segment."), " "],
      hasRecurrence() && [recurrenceSummary(), whatIsRecurrence()],
    ),
    await borderWarning(),
    editsLeftBehind(),
    await paged("topics", ranked, el(".cards"), card, { size: 150 }),
    hiddenTopics(),
    chosen?.panel,
  ];
}
