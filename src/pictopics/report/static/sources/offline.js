// Views get all their data from `source`. This one answers from the report's own file, and live.js from the server.
// It picks and counts images, but computes no statistics: those come from Python.

import { conditionsIn, picked } from "#core/addresses";
import { remember, remembered } from "#core/dom";
import { folded, scorer, searchable, termsOf } from "#core/matching";
import { constants, MOTIFS, model, shareIn, subjectsIn, TOPICS } from "#core/model";

/** @param {ReportFile} file @returns {Source} */
export function offlineSource(file) {
  const listed = file.images;
  const byRow = new Map(listed.map((image) => [image.row, image]));
  for (const image of listed) image.hasPicture = image.row in file.pictures;
  const { filters } = file.model;

  /** @param {ImageEntry[]} images @param {Query} filter */
  function passing(images, filter) {
    const wanted = conditionsIn(filter).map(([column, value]) => ({ i: filters.indexOf(column), value }));
    return images.filter((image) =>
      wanted.every(({ i, value }) => image.groups[i]?.some((group) => file.values[i][group][0] === value)),
    );
  }

  /**
   * The random members are those of the whole collection that pass, with which the workbench's begin too.
   * @param {ImageEntry[]} images
   * @param {Level} level
   */
  function cardsOf(images, level) {
    const holders = level.all.map(() => /** @type {[share: number, ImageEntry][]} */ ([]));
    const rows = new Set(images.map((image) => image.row));
    for (const image of images)
      for (const [column, share] of image[level.key])
        if (share >= constants.heldShare) holders[column].push([share, image]);
    return level.all.map(({ column, fair, members }) => ({
      nImages: holders[column].length,
      fair,
      members: members.filter((row) => rows.has(row)),
      exemplars: holders[column]
        .filter(([, image]) => image.hasPicture || !model.nPictures)
        .sort(([a], [b]) => b - a)
        .slice(0, 12)
        .map(([, image]) => image.row),
    }));
  }

  /** @param {ImageEntry} image */
  const cellsOf = (image) => [image.id, ...image.fields, ...image.tags];

  /**
   * The images of a search, each with the number by which it is ranked.
   * @param {ImageEntry[]} images
   * @param {Query} query
   * @returns {[ImageEntry, number][]}
   */
  function scored(images, query) {
    const score = scorer(query.q);
    const terms = termsOf(query.q);
    const column = query.column ? model.columns.indexOf(query.column) : -1;
    return images.map((image) => {
      if (query.in === "suggested") {
        const suggested = image.suggested.filter(([tag]) => terms.some(({ found }) => found.test(folded(tag))));
        const hasAll = suggested.length > 0 && score(searchable([...cellsOf(image), ...suggested.map(([tag]) => tag)]));
        return [{ ...image, suggested }, hasAll ? suggested[0][1] : 0];
      }
      if (column >= 0) return [image, score(folded(image.fields[column]), image.fields[column])];
      image.text ??= searchable(cellsOf(image));
      return [image, score(image.text, image.title)];
    });
  }

  /**
   * A search decides the order. Otherwise the images that have a picture come first, by their share.
   * @param {Query} query
   */
  function found(query) {
    const least = +query.min || constants.heldShare;
    const subjects = subjectsIn(query);
    /** @param {ImageEntry} image */
    const share = (image) => (subjects.length ? shareIn(image, subjects[0]) : 0);
    const images = passing(listed, query)
      .filter((image) => subjects.every((each) => shareIn(image, each) >= least))
      .sort((a, b) => +b.hasPicture - +a.hasPicture || share(b) - share(a));
    if (!query.q) return images;
    // Words on a back find its front.
    const ranked = scored(images, query)
      .filter(([, score]) => score > 0)
      .sort(([, a], [, b]) => b - a)
      .map(([image]) => (image.isBack && byRow.get(image.sides[0])) || image);
    return [...new Set(ranked)];
  }

  const renames = storedRenames(file);
  return {
    live: false,
    searchesIn: ["catalogue", ...(file.model.suggestsTags ? ["suggested"] : [])],
    model: async () => ({ ...renames.applied(), nListed: listed.length }),
    watch: (changed) => addEventListener("storage", changed),
    edit: async (edit) => {
      renames.add(edit);
      return {};
    },
    part: async (name) => file.parts[name],
    async values(column, filter) {
      const i = filters.indexOf(column);
      if (Object.keys(filter).length === 0) return file.values[i];
      const sizes = file.values[i].map(() => 0);
      for (const image of passing(listed, filter)) for (const group of image.groups[i]) sizes[group] += 1;
      return file.values[i].map(([value], group) => [value, sizes[group]]);
    },
    picture: async (row) => ({ id: byRow.get(row).id, picture: file.pictures[row] }),
    images: async (rows, filter = {}) => passing(rows.map((row) => byRow.get(row)).filter(Boolean), filter),
    ids: async (query) => found(query).map((image) => image.id),
    rows: async (query) => ({ rows: found(query).map((image) => image.row) }),
    identify: async (rows) => rows.map((row) => byRow.get(row)),
    map: async () => file.map,
    colours: async (column) => file.colourings[column],
    typicalWords: async (column) => file.typicalWords[column],

    async image(row) {
      const image = byRow.get(row);
      return (
        image && {
          ...image,
          values: filters.map((column, i) => [column, image.groups[i].map((group) => file.values[i][group][0])]),
        }
      );
    },

    async search(query, start, n) {
      const images = found(query);
      return {
        total: images.length,
        nPictured: images.filter((image) => image.hasPicture).length,
        images: images.slice(start, start + n),
      };
    },

    async cards(filter) {
      const images = passing(listed, filter);
      return { nImages: images.length, topics: cardsOf(images, TOPICS), motifs: cardsOf(images, MOTIFS) };
    },

    difference: async ({ keys, differences }, one, other) =>
      differences[[one, other].map((key) => keys.indexOf(key)).join()],

    async chart(kind, columns, filter, period) {
      if (Object.keys(filter).length > 0) {
        const problem = "This report holds charts of all the images only. Clear the filter, or run `pictopics serve`.";
        return /** @type {Chart} */ ({ problem });
      }
      const held = file.charts[kind].filter((chart) => kind === "regression" || chart.column === columns[0]);
      return {
        ...(held.find((chart) => chart.period === period) ?? held[0]),
        periods: held.map((chart) => chart.period),
      };
    },

    async audit(_, filter) {
      /** @param {{ row: number, other_row?: number }} each */
      const passes = (each) =>
        passing(
          [each.row, each.other_row ?? each.row].map((row) => byRow.get(row)),
          filter,
        ).length > 0;
      /** @param {Mark | Slice} finding */
      const exhibitsOf = (finding) => finding.exhibits.map((list) => ({ ...list, images: list.images.filter(passes) }));
      const { outliers, disagreements, duplicates, marks, errors, scans } = file.audit;
      return {
        ...file.audit,
        countsAll: true,
        outliers: outliers.filter(passes),
        scans: scans.filter(passes),
        disagreements: disagreements.filter(passes),
        duplicates: duplicates.filter(passes),
        marks: marks.map((mark) => ({ ...mark, exhibits: exhibitsOf(mark) })),
        errors: errors.map((slice) => ({ ...slice, exhibits: exhibitsOf(slice) })),
      };
    },
  };
}

/** @typedef {{ key: Level["key"], action: string, storage: string, latest: Record<string, { from: string, to: string }> }} RenameKind */

/**
 * A report cannot write to the model, so its renames stay in the browser's storage until they are saved as a file.
 * They are read again for each change, so that two tabs add to each other's.
 * @param {ReportFile} file
 */
function storedRenames(file) {
  /** @type {RenameKind[]} */
  const kinds = [
    { key: "topics", action: "rename", storage: `pictopics-renames-${file.model.fit}`, latest: {} },
    { key: "motifs", action: "rename-motif", storage: `pictopics-motif-renames-${file.model.fit}`, latest: {} },
  ];
  /** @param {RenameKind} kind @param {number | string} number */
  const saved = (kind, number) => file.model[kind.key].find((subject) => subject.number === +number);
  /**
   * A rename is dropped when the name in the model changes.
   * @param {RenameKind} kind
   */
  const read = (kind) =>
    picked(remembered(kind.storage, kind.latest), (number, change) => saved(kind, number)?.name === change.from);
  return {
    /** @param {Edit} edit */
    add({ action, topics: [number], name }) {
      const kind = kinds.find((each) => each.action === action);
      kind.latest = picked(
        { ...read(kind), [number]: { from: saved(kind, number).name, to: name } },
        (_, change) => change.to,
      );
      remember(kind.storage, kind.latest);
    },
    applied() {
      const result = { ...file.model, unsaved: /** @type {Edit[]} */ ([]) };
      for (const kind of kinds) {
        const changes = read(kind);
        result[kind.key] = file.model[kind.key].map((subject) => ({
          ...subject,
          ...(changes[subject.number] && {
            name: changes[subject.number].to,
            source: "user",
            uncertain: false,
            renamedHere: true,
          }),
        }));
        result.unsaved.push(
          ...Object.entries(changes).map(([number, { to }]) => ({ action: kind.action, topics: [+number], name: to })),
        );
      }
      return { ...result, version: JSON.stringify(result.unsaved) };
    },
  };
}
