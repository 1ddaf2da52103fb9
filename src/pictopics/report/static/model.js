// The model's data, and the formatting and small elements that all views share.

const data = JSON.parse(document.getElementById("data").textContent);
const { topics, motifs, constants } = data;

// Topics and motifs are the two levels. Code that serves both calls one of them a `subject`.
// `key` names the level in addresses and in an image's entry. `columnsIn` gives a column for each segment.
const TOPICS = { noun: "topic", key: "topics", all: topics, columnsIn: (picture) => picture.topics };
const MOTIFS = {
  noun: "motif", key: "motifs", all: motifs, columnsIn: (picture) => picture.words.map((word) => data.motifOfWord[word]),
};
const LEVELS = [TOPICS, MOTIFS];
for (const level of LEVELS) level.all.forEach((subject, column) => Object.assign(subject, { level, column }));
const numbered = (level, number) => level.all.find((subject) => String(subject.number) === String(number));
const topicNumbered = (number) => numbered(TOPICS, number);

// The segments of a picture that belong to a subject.
const segmentsOf = (subject, picture) => picture.words.flatMap((word, segment) =>
  (subject.level === MOTIFS ? subject.litWords.includes(word) : picture.topics[segment] === subject.column) ? [segment] : []);

const nameOf = (subject) => renameOf(subject)?.to ?? subject.name;
const PLACES = {
  corners: "blank corners", border: "blank border", background: "background", subject: "subject",
};
const titleOf = (subject) => subject.source === "none" && !renameOf(subject)
  ? subject.name : `${subject.number} · ${nameOf(subject)}`;

const count = (n) => n.toLocaleString("en");
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const wholePercent = (share) => share < 0.005 ? "<1%" : percent(share, 0);
const countOf = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const INTERVAL = `${percent(constants.intervalLevel, 0)} interval`;

function link(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `#/${path}${given.length ? "?" + new URLSearchParams(given) : ""}`;
}

const hrefOf = (subject) => link(`${subject.level.noun}/${subject.number}`);
const linkTo = (subject) => el("a", { href: hrefOf(subject) }, titleOf(subject));
const imageHref = (image, level) => link(`image/${image.row}`, { of: level === MOTIFS ? level.key : "" });
const imageLink = (image) => el("a", { href: imageHref(image) }, image.id);
const shareIn = (image, subject) => image[subject.level.key]?.find(([column]) => column === subject.column)?.[1] ?? 0;

function sourceBadge(subject) {
  const text = { generated: "generated name", tags: "from tags", labels: "from labels", seed: "seeded" };
  const label = renameOf(subject) ? "renamed here" : text[subject.source];
  return label && el("span.badge", {}, label);
}

const soft = (...text) => el("p.soft", {}, text);
const code = (text) => el("code", {}, text);
const bar = (fraction) => el(".bar", {}, el("i", { style: `width:${percent(Math.min(fraction, 1))}` }));
const section = (title, hint, ...content) => el("section", {}, el("h2", {}, title), hint && soft(hint), content);

// Python's messages name arguments in backticks. The page shows the command's flags for them.
const FLAGS = new Map([["tags=False", "--no-tags"], ["date_format", "--date-format"], ["metadata", "--metadata"]]);
const warning = (message) => el("p.warning", {},
  message.split(/`([^`]+)`/).map((part, i) => i % 2 ? code(FLAGS.get(part) ?? part) : part));

function table(headings, rows) {
  return el(".panel.scroll", {}, el("table", {},
    headings && el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));
}

// A menu that goes to the address which `hrefFor` makes of the choice.
function menu(label, options, current, hrefFor) {
  const onchange = (event) => { location.hash = hrefFor(event.target.value); };
  return el("label", {}, label, el("select", { onchange, "aria-label": label }, options.map(
    ([value, text]) => el("option", { value, selected: String(value) === String(current ?? "") }, text))));
}

// The group that the address selects, and menus to change it. `by` indexes a column and `is` a value.
function groupFilter(path, query) {
  const grouping = data.groups[query.by];
  const active = grouping?.keys[query.is] !== undefined;
  const menus = data.groups.length > 0 && [
    menu("Filter by", [["", "nothing"], ...data.groups.map((each, i) => [i, each.column])], query.by,
      (by) => link(path, { ...query, by, is: by === "" ? "" : 0 })),
    grouping && menu("Group", grouping.keys.map((key, i) => [i, `${key} (${count(grouping.sizes[i])})`]),
      query.is, (is) => link(path, { ...query, is })),
  ];
  return { menus, group: active ? { by: query.by, is: +query.is } : null };
}
