// The model's data, and the formatting and small elements that all views share.

const data = JSON.parse(document.getElementById("data").textContent);
const { topics, constants } = data;
topics.forEach((topic, column) => { topic.column = column; });
const topicNumbered = (number) => topics.find((topic) => String(topic.number) === String(number));

// Renames stay in the browser's storage. One is dropped when the topic's name in the model changes.
const RENAMES = `pictopics-renames-${data.fit}`;
const renames = Object.fromEntries(Object.entries(remembered(RENAMES, {})).filter(
  ([number, change]) => topicNumbered(number)?.name === change.from));
const nameOf = (topic) => renames[topic.number]?.to ?? topic.name;
const PLACES = {
  corners: "blank corners", border: "blank border", background: "background", subject: "subject",
};
const titleOf = (topic) => topic.source === "none" && !renames[topic.number]
  ? topic.name : `${topic.number} · ${nameOf(topic)}`;

const count = (n) => n.toLocaleString("en");
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const countOf = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const INTERVAL = `${percent(constants.intervalLevel, 0)} interval`;

function link(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `#/${path}${given.length ? "?" + new URLSearchParams(given) : ""}`;
}

const topicHref = (topic) => link(`topic/${topic.number}`);
const topicLink = (topic) => el("a", { href: topicHref(topic) }, titleOf(topic));
const imageLink = (image) => el("a", { href: link(`image/${image.row}`) }, image.id);
const shareIn = (image, topic) => image.topics.find(([column]) => column === topic.column)?.[1] ?? 0;

function sourceBadge(topic) {
  const text = { generated: "generated name", tags: "from tags", labels: "from labels", seed: "seeded" };
  const label = renames[topic.number] ? "renamed here" : text[topic.source];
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
