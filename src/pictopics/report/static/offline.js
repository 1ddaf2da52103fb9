// Views get all their data from `source`. This one answers from the report's own file, and live.js from the server.
// Every method but `watch` returns a promise. A `filter` is an object of where.COLUMN keys.

function offlineSource() {
  const listed = file.images, byRow = new Map(listed.map((image) => [image.row, image]));
  for (const image of listed) image.hasPicture = image.row in file.pictures;
  const { filters } = file.model;

  function passing(images, filter) {
    const wanted = Object.entries(picked(filter, (key) => key.startsWith(WHERE))).map(([key, value]) => {
      const i = filters.indexOf(key.slice(WHERE.length));
      return (image) => image.groups[i]?.some((group) => file.values[i][group][0] === value);
    });
    return images.filter((image) => wanted.every((test) => test(image)));
  }

  // The mean share of each of a level's subjects. As in Python, shares are of the visible topics, and only charts are weighted.
  function meanShares(images, level, weightOf = () => 1) {
    const sums = level.all.map(() => 0);
    let total = 0;
    for (const image of images) {
      const shares = image[level.key], weight = weightOf(image);
      const whole = shares.reduce((sum, [, share]) => sum + share, 0) || 1;
      for (const [column, share] of shares) sums[column] += weight * share / whole;
      total += weight;
    }
    return sums.map((sum) => sum / (total || 1));
  }

  function cardsOf(images, level) {
    const holders = level.all.map(() => []), luck = ({ row }) => Math.sin(row + 1) * 1e4 % 1;
    for (const image of images) for (const [column, share] of image[level.key]) holders[column].push({ ...image, share });
    return meanShares(images, level).map((share, column) => {
      const members = holders[column].filter((each) => each.share >= constants.heldShare);
      const shown = members.filter((each) => each.hasPicture || !data.nPictures);
      const first = (order) => shown.sort(order).slice(0, 12).map((each) => each.row);
      return {
        share, nImages: members.length, fair: shown.length === members.length,
        exemplars: first((a, b) => b.share - a.share), members: first((a, b) => luck(a) - luck(b)),
      };
    });
  }

  // The same chart as `whole`, of some of the listed images, and without intervals.
  function chartOf(images, whole) {
    const { column, period, periods } = whole, i = filters.indexOf(column), members = new Map(whole.keys.map((key) => [key, []]));
    for (const image of images) for (const group of image.groups[i]) members.get(file.values[i][group][0])?.push(image);
    const keys = whole.keys.filter((key) => members.get(key).length > 0), groups = keys.map((key) => members.get(key));
    if (keys.length === 0) return { problem: `None of these images has a value in “${column}”.` };
    const means = groups.map((group) => meanShares(group, TOPICS, (image) => image.weight ?? 1));
    // The page does not know the images' clusters, but a group with too few in all has too few here.
    const small = keys.map((key, k) => groups[k].length < constants.fewestImages || whole.small[whole.keys.indexOf(key)]);
    const chart = {
      column, period, periods, keys, members, sizes: groups.map((group) => group.length), small,
      value: topics.map((topic) => means.map((mean) => mean[topic.column])),
    };
    return whole.trend && keys.length > 1 ? { ...chart, trend: trendOf(chart, whole.trend) } : chart;
  }

  // The least-squares slope through the periods' means. With no interval to show their doubt, small periods are left out.
  function trendOf({ keys, members, sizes, small, value }, { per, years }) {
    const used = [...keys.keys()].filter((i) => !small[i]), sum = (term) => used.reduce((total, i) => total + term(i), 0);
    const weights = keys.map((key) => members.get(key).reduce((total, image) => total + (image.weight ?? 1), 0)), xs = keys.map(startOf);
    const middle = sum((i) => weights[i] * xs[i]) / sum((i) => weights[i]), slope = (ys) => sum((i) => weights[i] * (xs[i] - middle) * ys[i]);
    return used.length > 1 ? { per, size: sum((i) => sizes[i]), small: false, value: value.map((shares) => years * slope(shares) / slope(xs) || 0) } : null;
  }

  // As `difference_interval` in analysis/differences.py. Groups that are not among the `overlaps` are independent.
  function differenceOf({ keys, small, value, low, high, overlaps, members }, one, other) {
    const [i, j] = [one, other].map((key) => keys.indexOf(key));
    const change = { small: small[i] || small[j], value: value.map((shares) => shares[i] - shares[j]) };
    if (!low) {
      const first = new Set(members.get(one));
      return { ...change, nBoth: members.get(other).filter((image) => first.has(image)).length };
    }
    const [, , nBoth = 0, correlations] = overlaps.find(([a, b]) => a === Math.min(i, j) && b === Math.max(i, j)) ?? [];
    const reach = (k, ends, otherEnds) => {
      const r = correlations?.[k] ?? 0, common = r * ((high[k][i] - low[k][i] - high[k][j] + low[k][j]) / 2) ** 2;
      return Math.sqrt(Math.max(0, (1 - r) * ((ends[k][i] - value[k][i]) ** 2 + (otherEnds[k][j] - value[k][j]) ** 2) + common));
    };
    return { ...change, nBoth, low: change.value.map((gap, k) => gap - reach(k, low, high)), high: change.value.map((gap, k) => gap + reach(k, high, low)) };
  }

  const textOf = (image) => image.text ??= folded([image.id, ...image.fields, ...image.tags].join("\n"));
  const suggestionFor = (image, words) => image.suggested.filter(([tag]) => words.some((word) => startsWords(folded(tag), [word])));

  function found(query) {
    const words = wordsOf(query.q ?? ""), least = +query.min || constants.heldShare;
    const subjects = LEVELS.flatMap((level) => numbered(level, query[level.noun]) ?? []);
    let images = passing(listed, query).filter((image) => subjects.every((each) => shareIn(image, each) >= least));
    let rank = (image) => subjects.length ? shareIn(image, subjects[0]) : +(words.length > 0 && hasWholeWords(textOf(image), words));
    if (query.in === "suggested") {
      images = images.map((image) => ({ ...image, suggested: suggestionFor(image, words), text: textOf(image) })).filter((image) =>
        image.suggested.length > 0 && hasAllWords(image.text + folded(image.suggested.map(([tag]) => `\n${tag}`).join("")), words));
      rank = (image) => image.suggested[0][1];
    } else if (words.length) images = images.filter((image) => hasAllWords(textOf(image), words));
    return images.map((image) => [rank(image), image]).sort(([a, one], [b, other]) => other.hasPicture - one.hasPicture || b - a).map(([, image]) => image);
  }

  const renames = storedRenames();
  return {
    live: false,
    searchesIn: ["catalogue", ...(file.model.hasTags ? ["suggested"] : [])],
    model: async () => ({ ...renames.applied(file.model), nListed: listed.length }),
    watch: (changed) => addEventListener("storage", changed),
    edit: async (edit) => renames.add(edit),
    part: async (name) => file.parts[name],
    values: async (column) => file.values[filters.indexOf(column)],
    picture: async (row) => ({ id: byRow.get(row).id, picture: file.pictures[row] }),
    images: async (rows, filter = {}) => passing(rows.map((row) => byRow.get(row)), filter),
    ids: async (query) => found(query).map((image) => image.id),

    async image(row) {
      const image = byRow.get(row);
      return image && { ...image, values: filters.map((column, i) => [column, image.groups[i].map((group) => file.values[i][group][0])]) };
    },

    async search(query, start, n) {
      const images = found(query);
      return { total: images.length, nPictured: images.filter((image) => image.hasPicture).length, images: images.slice(start, start + n) };
    },

    async cards(filter) {
      const images = passing(listed, filter);
      return { nImages: images.length, topics: cardsOf(images, TOPICS), motifs: cardsOf(images, MOTIFS) };
    },

    difference: async (chart, one, other) => differenceOf(chart, one, other),

    async chart(kind, columns, filter, period) {
      const held = file.charts[kind].filter((chart) => kind === "regression" || chart.column === columns[0]);
      const whole = { ...held.find((chart) => chart.period === period) ?? held[0], periods: held.map((chart) => chart.period) };
      if (Object.keys(filter).length === 0) return whole;
      return kind !== "regression" && filters.includes(whole.column) ? chartOf(passing(listed, filter), whole)
        : { problem: "This report holds this analysis for all the images only. Clear the filter, or use `pictopics serve`." };
    },

    async audit(_, filter) {
      const passes = (each) => passing([each.row, each.other_row ?? each.row].map((row) => byRow.get(row)), filter).length === 2;
      const kept = ["outliers", "disagreements", "duplicates"].map((kind) => [kind, file.audit[kind].filter(passes)]);
      const narrowed = ["marks", "errors"].map((kind) => [kind, file.audit[kind].map((finding) =>
        ({ ...finding, exhibits: finding.exhibits.map((list) => ({ ...list, images: list.images.filter(passes) })) }))]);
      return { ...file.audit, ...Object.fromEntries([...kept, ...narrowed]), countsAll: true };
    },
  };
}

// A report cannot write to the model, so its renames stay in the browser's storage until they are saved as a file.
// They are read again for each change, so that two tabs add to each other's.
function storedRenames() {
  const kinds = [
    { key: "topics", action: "rename", storage: `pictopics-renames-${file.model.fit}`, latest: {} },
    { key: "motifs", action: "rename-motif", storage: `pictopics-motif-renames-${file.model.fit}`, latest: {} },
  ];
  const saved = (kind, number) => file.model[kind.key].find((subject) => subject.number === +number);
  // A rename is dropped when the name in the model changes.
  const read = (kind) => picked(remembered(kind.storage, kind.latest), (number, change) => saved(kind, number)?.name === change.from);
  return {
    add({ action, topics: [number], name }) {
      const kind = kinds.find((each) => each.action === action);
      kind.latest = picked({ ...read(kind), [number]: { from: saved(kind, number).name, to: name } }, (_, change) => change.to);
      remember(kind.storage, kind.latest);
    },
    applied(model) {
      const result = { ...model, unsaved: [] };
      for (const kind of kinds) {
        const changes = read(kind);
        result[kind.key] = model[kind.key].map((subject) => ({
          ...subject, ...(changes[subject.number] && { name: changes[subject.number].to, source: "user", uncertain: false, renamedHere: true }),
        }));
        result.unsaved.push(...Object.entries(changes).map(([number, { to }]) => ({ action: kind.action, topics: [+number], name: to })));
      }
      return { ...result, version: JSON.stringify(result.unsaved) };
    },
  };
}

const source = offlineSource();
