// The audit: a section for each kind of finding, which says what was looked for even when it is empty.

import { intervalRows } from "#charts/charts";
import { filter, here, link, narrowedTo } from "#core/addresses";
import { el, svg } from "#core/dom";
import {
  cardOf,
  constants,
  filtered,
  interval,
  MOTIFS,
  model,
  motifs,
  numbered,
  source,
  TOPICS,
  topicNumbered,
} from "#core/model";
import { busyWith, growingList, later, PAGE, paged } from "#core/visit";
import { count, countOf, percent } from "#core/wording";
import { tile } from "#ui/cards";
import { code, section, soft, warning, worded } from "#ui/elements";
import { jobPanel } from "#ui/jobs";
import { menu, namesAsOptions } from "#ui/menus";
import { bytesOf } from "#ui/painting";
import { framedImage, heatMap, paintLayers } from "#ui/pictures";
import { linkTo, PLACES } from "#ui/subjects";
import { copyTask, exhibitTask, labelTask, outlierTask, scanTask, taskSelection } from "#ui/tasks";

const FIRST_CARDS = 6;
const NEED_PIXELS = ["marks", "duplicates", "scans"];

/**
 * Cards that wait for their images. `make` gives a promise of one.
 * @template T
 * @param {string} key
 * @param {T[]} findings
 * @param {(finding: T) => Node | Promise<Node>} make
 */
const cardList = (key, findings, make) =>
  growingList(
    key,
    async (start, n) => ({
      total: findings.length,
      items: await Promise.all(findings.slice(start, start + n).map(make)),
    }),
    el("div"),
    (card) => card,
    { size: FIRST_CARDS },
  );

/**
 * For each kind: how many were found, in words, or false if none; and what shows them.
 * @param {Audit} audit
 * @param {Tickable} tickable
 * @returns {Promise<Record<string, [found: string | false, ...Content[]]>>}
 */
async function auditParts(audit, tickable) {
  const places = await source.part("places");
  const rows = [...audit.disagreements, ...audit.outliers, ...audit.duplicates, ...audit.scans].flatMap((each) => [
    each.row,
    each.other_row ?? each.row,
  ]);
  const images = new Map((await source.images([...new Set(rows)])).map((image) => [image.row, image]));
  /** @template {ImageFinding} T @param {T[]} findings @param {(image: ImageEntry, finding: T) => Task} taskOf */
  const tiles = (findings, taskOf) => [
    advice(findings[0]?.advice),
    el(
      ".tiles.explained",
      {},
      findings.map((each) => {
        const image = images.get(each.row);
        return tickable(
          tile(image, null, [each.score != null && `Score ${each.score.toFixed(2)}. `, each.meaning]),
          taskOf(image, each),
        );
      }),
    ),
  ];
  /** @param {number} shown @param {number} total @param {string} table */
  const rest = (shown, total, table) =>
    shown < total &&
    !filtered &&
    soft(`${count(shown)} of ${count(total)} are shown. `, code("pictopics audit -o"), ` lists them all in ${table}.`);
  /** @param {number} n @param {string} noun @param {string} [more] */
  const found = (n, noun, more = "") => n > 0 && `${countOf(n, noun)}${more}`;
  const slices = audit.errors.filter((each) => each.repeats == null);
  const shortcuts = audit.shortcuts.filter((each) => each.strength >= constants.shortcutStrength);
  const unusual = audit.outliers.filter((each) => each.score >= constants.unusual);
  const nScans = audit.nScans.sideways + audit.nScans.blank;
  const backs = audit.scans.filter((each) => each.is_back);
  return {
    scans: [
      nScans > 0 && `${count(audit.nScans.sideways)} sideways, ${count(audit.nScans.blank)} blank`,
      ["sideways", "blank"].map((kind) =>
        tiles(
          audit.scans.filter((each) => each.kind === kind && !each.is_back),
          scanTask,
        ),
      ),
      backs.length > 0 && el("details", {}, el("summary", {}, "Blank backs"), tiles(backs, scanTask)),
      rest(audit.scans.length, nScans, "scans.csv"),
    ],
    marks: [
      found(audit.nMarks, "mark", audit.column && `, ${count(audit.marks.filter(isStrongMark).length)} strong`),
      await cardList("marks", audit.marks, markCard),
      rest(audit.marks.length, audit.nMarks, "marks.csv"),
    ],
    errors: [
      found(slices.length, "finding"),
      await cardList("errors", slices, (slice) => sliceCard(slice, audit.errors)),
      audit.errors.length < audit.nConfident &&
        soft(code("pictopics audit -o"), ` lists all ${count(audit.nConfident)} confident slices in errors.csv.`),
    ],
    duplicates: [
      found(
        audit.nDuplicates,
        "pair",
        `${filtered && audit.countsAll ? " in the whole collection" : ""}, ${countOf(audit.nLeaks, "leak")}`,
      ),
      await paged(
        "duplicates",
        audit.duplicates,
        el(".cards.pairs"),
        (pair) =>
          duplicateCard(
            pair,
            [pair.other_row, pair.row].map((row) => images.get(row)),
            tickable,
          ),
        { size: 12 },
      ),
      rest(audit.duplicates.length, audit.nDuplicates, "duplicates.csv"),
    ],
    shortcuts: [
      found(shortcuts.length, "finding"),
      await cardList("shortcuts", shortcuts, (each) => shortcutCard(each, places, audit.column)),
    ],
    disagreements: [
      found(audit.nDisagreements, "image"),
      tiles(audit.disagreements, labelTask),
      rest(audit.disagreements.length, audit.nDisagreements, "disagreements.csv"),
    ],
    outliers: [
      found(unusual.length, "image", unusual.length > 0 && unusual.length === audit.outliers.length ? " or more" : ""),
      tiles(unusual, outlierTask),
      unusual.length < audit.outliers.length &&
        el(
          "details",
          {},
          el("summary", {}, "The images that come nearest to unusual"),
          tiles(audit.outliers.slice(unusual.length), outlierTask),
        ),
    ],
  };
}

/** @param {Arguments} columns @param {Query} query @param {boolean} isInspecting @param {Tickable} tickable */
async function auditFindings(columns, query, isInspecting, tickable) {
  const audit = await source.audit({ ...columns, meanwhile: isInspecting ? 1 : null }, filter());
  if (audit.problem) return warning(audit.problem);
  const mark = audit.marks.find((each) => String(each.mark) === query.mark);
  const slice = audit.errors.find((each) => String(each.rank) === query.slice);
  if (mark) return findingPage(mark, markTitle(mark), markFigures(mark), "marked.csv", tickable);
  if (slice) return findingPage(slice, sliceTitle(slice), sliceFigures(slice), "judged.csv", tickable);
  const parts = await auditParts(audit, tickable);
  const sections = Object.entries(audit.sections).map(([name, { title, score, lookedFor }]) => {
    const [found, ...content] = parts[name];
    const isChecked = !audit.unchecked.includes(name);
    const canChoose = name === "errors" && !isChecked && source.live;
    const isComing = isInspecting && NEED_PIXELS.includes(name) && !found;
    const element = section(
      title,
      isComing
        ? "The images are still being read."
        : [
            isChecked && !found && el("b", {}, "None found. "),
            canChoose
              ? [
                  "To find the kinds of image on which a classifier fails, choose its predictions above. ",
                  code("pictopics report --metadata"),
                  " adds a table of them to the model.",
                ]
              : worded(lookedFor),
            found && ` ${score}`,
          ],
      content,
    );
    const jump = el(
      "button.outcome",
      { type: "button", onclick: () => element.scrollIntoView() },
      el("b", {}, title),
      el(
        found ? "span" : "span.soft",
        {},
        found || (isComing ? "still looking" : isChecked ? "none found" : "not checked"),
      ),
    );
    return [jump, element];
  });
  return [
    audit.warning && warning(audit.warning),
    !isInspecting && audit.notLookedFor && warning(audit.notLookedFor),
    audit.column && !source.live && soft(`The labels are in “${audit.column}”.`),
    el("p.soft.on-screen", {}, "Tick the images to remove, relabel or mend, and download their list with the reasons."),
    filtered &&
      soft(
        "The audit compares all the images. Only those that pass the filter are shown, with their copies wherever those are.",
      ),
    el(
      ".outcomes",
      {},
      sections.map(([jump]) => jump),
    ),
    el(
      ".audit",
      {},
      sections.map(([, element]) => element),
    ),
  ];
}

/** @param {string} _ @param {Query} query */
export async function auditView(_, query) {
  const inspection = await source.job?.("inspect", true);
  const step = inspection?.step;
  /** @param {string} name */
  const chosen = (name) => (source.live && model.columns.includes(name) ? name : null);
  const columns = { column: chosen(query.by) ?? model.label, predictions: chosen(query.predictions) };
  /** @param {Arguments} change */
  const choose = (change) => here({ ...change, mark: null, slice: null });
  const { tickable, panel } = taskSelection();
  return [
    panel,
    el(
      ".top",
      {},
      el("h1", {}, "Audit"),
      source.live &&
        model.columns.length > 0 &&
        el(
          ".controls",
          {},
          menu(
            "Label",
            [...(model.label ? [] : [["", "none"]]), ...namesAsOptions(model.columns)],
            columns.column,
            (by) => choose({ by }),
          ),
          menu("Predictions", [["", "none"], ...namesAsOptions(model.columns)], columns.predictions, (predictions) =>
            choose({ predictions }),
          ),
        ),
    ),
    step && jobPanel("inspect", "Looking for marks and copies", step),
    inspection?.notices.map(warning),
    later(
      () => auditFindings(columns, query, Boolean(step), tickable),
      "Comparing the images. In a large collection this takes a while…",
    ),
  ];
}

// ---- One finding: what it means, what to do, and its images. The sentences come from Python.

const SHOWN_IN_STRIP = 6;

/** @param {Mark} mark */
export const isStrongMark = (mark) => mark.label !== "" && mark.strength >= constants.strongMark;

/** @param {string} text @param {boolean} [isAlert] */
const badge = (text, isAlert) => el(isAlert ? "span.badge.alert" : "span.badge", {}, text);

/** @param {string} text */
const advice = (text) => text && el("p.advice", {}, el("b", {}, "What to do: "), text);

/** @param {Finding} finding */
const explanation = (finding) => [el("p", {}, finding.meaning), advice(finding.advice)];

/** @param {Content} body @param {Content} strip */
const findingCard = (body, strip) =>
  el(".card.finding", {}, el(".body", {}, body), model.nPictures > 0 && el(".exhibits", {}, strip));

/**
 * A mark is shown by its box in each image, and a topic or a motif by its segments.
 * @param {Mark | Slice} finding
 */
function traitOf(finding) {
  if (finding.kind === "motif") return numbered(MOTIFS, finding.number);
  return finding.kind === "topic" ? topicNumbered(finding.number) : null;
}

/** @param {Mark | Slice} finding @param {Exhibit} exhibit @returns {Highlighted} */
function highlightOf(finding, exhibit) {
  if (exhibit.box) return { litWords: [], box: exhibit.box };
  return traitOf(finding);
}

/** @param {Mark | Slice} finding @param {Exhibit} exhibit @param {ImageEntry} image */
const exhibitTile = (finding, exhibit, image) => tile(image, highlightOf(finding, exhibit), exhibit.note);

/**
 * The first images of a finding's list, preferring those that have a picture.
 * @param {Mark | Slice} finding
 * @param {Exhibits} list
 * @param {number} [n]
 */
async function exhibitStrip(finding, list, n = SHOWN_IN_STRIP) {
  const some = list.images.slice(0, 2 * PAGE);
  const images = await source.images(some.map((each) => each.row));
  const pictured = some.map((exhibit, i) => ({ exhibit, image: images[i] })).filter(({ image }) => image.hasPicture);
  return pictured.slice(0, n).map(({ exhibit, image }) => exhibitTile(finding, exhibit, image));
}

/**
 * The frame of an image, with a dot for each place where the mark was found.
 * @param {Mark} mark
 */
function markPlaces(mark) {
  return svg(
    "svg",
    { class: "heat", viewBox: "0 0 64 48", role: "img", "aria-label": `Where the mark sits: ${mark.place}` },
    svg("title", {}, "Where in the frame the mark sits"),
    mark.centres.map(([x, y]) => svg("circle", { class: "mark", cx: 64 * x, cy: 48 * y, r: 2.5, opacity: 0.35 })),
  );
}

/** @param {Mark} mark */
function markPicture(mark) {
  const canvas = el("canvas.stamp", { role: "img", "aria-label": `What mark ${mark.mark} looks like` });
  busyWith(
    createImageBitmap(new Blob([bytesOf(mark.picture)], { type: "image/webp" })).then((bitmap) =>
      paintLayers(Object.assign(canvas, { width: bitmap.width, height: bitmap.height }), bitmap),
    ),
  );
  return canvas;
}

/** @param {Mark} mark */
const markTitle = (mark) =>
  `Mark ${mark.mark}: ${{ stamp: `a stamp, ${mark.place}`, border: "a border", corners: "blank corners" }[mark.kind]}`;

/** @param {Mark} mark */
const markFigures = (mark) =>
  el(
    ".appearance",
    {},
    mark.picture && markPicture(mark),
    mark.kind === "stamp" && markPlaces(mark),
    badge(`strength ${mark.strength.toFixed(2)}`, isStrongMark(mark)),
  );

/** @param {Mark} mark */
async function markCard(mark) {
  const href = here({ mark: mark.mark });
  return findingCard(
    [
      el("h3", {}, el("a", { href }, markTitle(mark))),
      markFigures(mark),
      explanation(mark),
      el("a", { href }, `Open its ${countOf(mark.n_images, "image")}`),
    ],
    await exhibitStrip(mark, mark.exhibits[0]),
  );
}

/** @param {Slice} slice */
function sliceTitle(slice) {
  const trait = traitOf(slice);
  return [
    slice.label ? `“${slice.label}” ` : "Images ",
    slice.has ? "with " : "without ",
    trait?.source !== "none" && `${slice.kind} `,
    trait ? linkTo(trait) : el("a", { href: here({ slice: null, mark: slice.number }) }, slice.number),
  ];
}

/** @param {Slice} slice */
function sliceFigures(slice) {
  const p = slice.p_adjusted < 0.001 ? "below 0.001" : slice.p_adjusted.toFixed(3);
  return [
    intervalRows(
      [
        { label: `These ${count(slice.n_images)}`, value: slice.error_rate, low: slice.low, high: slice.high },
        {
          label: `The other ${count(slice.n_rest)}`,
          value: slice.rest_rate,
          low: slice.rest_low,
          high: slice.rest_high,
        },
      ],
      (rate) => percent(rate, 0),
      {
        title: el("span", {}, sliceTitle(slice)).textContent,
        axis: `Error rate, with its ${interval()}`,
        key: "images",
        quantity: "error_rate",
      },
    ),
    el(
      ".context",
      {},
      `Error rate, with a ${interval()} of ${percent(slice.low, 0)} to ${percent(slice.high, 0)}. Adjusted p ${p}.`,
    ),
  ];
}

/**
 * What a slice lacks cannot be lit in its own images, so half of its strip shows the same class with it.
 * @param {Slice} slice
 * @param {Slice[]} all
 */
async function sliceCard(slice, all) {
  const [wrong, , having] = slice.exhibits;
  const half = SHOWN_IN_STRIP / 2;
  const repeats = all.filter((each) => each.repeats === slice.rank);
  /** @param {Slice} each @param {string} text */
  const open = (each, text) => el("a", { href: here({ slice: each.rank }) }, text);
  return findingCard(
    [
      el("h3", {}, `${slice.rank}. `, sliceTitle(slice)),
      sliceFigures(slice),
      explanation(slice),
      open(slice, `Open its ${countOf(slice.n_images, "image")}`),
      repeats.length > 0 &&
        el(
          "details",
          {},
          el("summary", {}, "Slices with mostly the same errors"),
          repeats.map((each) =>
            el(
              "div",
              {},
              `${each.rank}. `,
              sliceTitle(each),
              ": ",
              open(each, `${count(each.n_errors)} of ${count(each.n_images)} wrong`),
            ),
          ),
        ),
    ],
    having
      ? [await exhibitStrip(slice, wrong, half), await exhibitStrip(slice, having, half)]
      : await exhibitStrip(slice, wrong),
  );
}

/** @param {Shortcut} finding @param {Footprint[]} places @param {string} column */
function shortcutCard(finding, places, column) {
  const subject = finding.motif == null ? topicNumbered(finding.topic) : motifs[finding.motif];
  const { exemplars, members } = cardOf(subject);
  const rows = [...new Set([...exemplars.slice(0, 3), ...members, ...exemplars])].slice(0, SHOWN_IN_STRIP);
  const isStrong = finding.strength >= constants.shortcutStrength;
  const canFilter = model.filters.includes(column);
  const href = link("images", {
    [subject.level.noun]: subject.number,
    min: subject.level === TOPICS ? constants.memberShare : null,
    ...(canFilter && narrowedTo(column, finding.label)),
  });
  return findingCard(
    [
      el(
        ".heading",
        {},
        el(
          "h3",
          {},
          subject.level === MOTIFS && "Motif: ",
          linkTo(subject),
          " ",
          PLACES[finding.place] && badge(PLACES[finding.place], isStrong && finding.place !== "subject"),
          " ",
          badge(`strength ${finding.strength.toFixed(2)}`),
        ),
        subject.level === TOPICS && heatMap(places[subject.column]),
      ),
      explanation(finding),
      finding.labels.includes(";") && el(".context", {}, `Most common in: ${finding.labels}.`),
      el("a", { href }, canFilter ? `Open its images in “${finding.label}”` : "Open its images"),
    ],
    rows.map((row) => el("a.tile", { href: link(`image/${row}`) }, framedImage(row, subject, 220))),
  );
}

/** @param {Duplicate} pair @param {ImageEntry[]} both @param {Tickable} tickable */
function duplicateCard(pair, both, tickable) {
  const scores = [
    pair.agreement != null && `agreement ${pair.agreement.toFixed(2)}`,
    `likeness ${pair.likeness.toFixed(2)}`,
  ];
  return el(
    ".card.pair",
    {},
    el(
      ".body",
      {},
      el(
        ".exhibits",
        {},
        both.map((image, i) => tickable(tile({ ...image, title: image.id }), copyTask(image, pair, both[1 - i]))),
      ),
      el(
        "div",
        {},
        badge(pair.leak ? "leak" : pair.across ? "across groups" : "within a group", pair.across),
        " ",
        badge(pair.kind),
        " ",
        el("span.context", {}, scores.filter(Boolean).join(", ")),
      ),
      explanation(pair),
    ),
  );
}

/**
 * All the images of a mark or of a slice.
 * @param {Mark | Slice} finding
 * @param {Content} title
 * @param {Content} figures
 * @param {string} table
 * @param {Tickable} tickable
 */
async function findingPage(finding, title, figures, table, tickable) {
  /** @param {Exhibits} list @param {number} i */
  const listOf = async (list, i) => {
    /** @param {number} start @param {number} n */
    const pageOf = async (start, n) => {
      const some = list.images.slice(start, start + n);
      const images = await source.images(some.map((each) => each.row));
      return { total: list.images.length, items: some.map((exhibit, at) => ({ exhibit, image: images[at] })) };
    };
    return (
      list.total > 0 &&
      section(
        `${list.title} (${count(list.total)})`,
        list.images.length < list.total && [
          `${count(list.images.length)} are listed here. `,
          code("pictopics audit -o"),
          ` lists them all in ${table}.`,
        ],
        await growingList(`exhibits ${i}`, pageOf, el(".tiles"), ({ exhibit, image }) =>
          tickable(exhibitTile(finding, exhibit, image), exhibitTask(image, finding, exhibit)),
        ),
      )
    );
  };
  return [
    el("p", {}, el("a", { href: here({ mark: null, slice: null }) }, "Back to the audit")),
    el(".card.opened", {}, el(".body", {}, el("h2", {}, title), figures, explanation(finding))),
    await Promise.all(finding.exhibits.map(listOf)),
  ];
}
