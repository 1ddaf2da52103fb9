// The model as the page holds it, and how its topics and motifs are named.

const file = JSON.parse(document.getElementById("data").textContent);
const { constants } = file;
let data, topics, motifs;

// Topics and motifs are the two levels. Code that serves both calls one of them a `subject`.
// `key` names the level in addresses and in an image's entry. `columnsIn` gives a column for each segment.
const TOPICS = { noun: "topic", key: "topics", columnsIn: (picture) => picture.topics.map((fitted) => data.columnOfFitted[fitted] ?? -1) };
const MOTIFS = { noun: "motif", key: "motifs", columnsIn: (picture) => picture.words.map((word) => data.motifOfWord[word]) };
const LEVELS = [TOPICS, MOTIFS];

// Take on what `source` says of the model: at the start, and after each edit.
function adopt(model) {
  data = model;
  ({ topics, motifs } = model);
  for (const level of LEVELS) {
    level.all = model[level.key];
    level.all.forEach((subject, column) => Object.assign(subject, { level, column }));
  }
  // Frames take the shape of the collection's usual picture, within reason.
  const aspect = Math.min(Math.max(model.aspect, 2 / 3), 3 / 2);
  document.body.style.setProperty("--aspect", aspect);
  document.body.classList.toggle("upright", aspect < 0.85);
}

const isUpright = () => document.body.classList.contains("upright");
const numbered = (level, number) => level.all.find((subject) => String(subject.number) === String(number));
const topicNumbered = (number) => numbered(TOPICS, number);

// What a picture highlights is a subject, or just some visual words, such as the match of a search.
const matchOf = (litWords) => ({ litWords, isMatch: true });

function segmentsOf(subject, picture) {
  const columns = !subject.litWords && TOPICS.columnsIn(picture);
  return picture.words.flatMap((word, segment) =>
    (columns ? columns[segment] === subject.column : subject.litWords.includes(word)) ? [segment] : []);
}

const shareIn = (image, subject) => image[subject.level.key].find(([column]) => column === subject.column)?.[1] ?? 0;

const PLACES = { corners: "blank corners", border: "blank border", background: "background", subject: "subject" };
const UNCERTAIN = "An uncertain name: no word fits these pictures well.";

const nameOf = (subject) => subject.name + (subject.uncertain ? "?" : "");
const titleOf = (subject) => subject.source === "none" ? subject.name : `${subject.number} · ${nameOf(subject)}`;
const styledName = (subject) => subject.uncertain ? el("span.uncertain", { title: UNCERTAIN }, nameOf(subject)) : subject.name;
const styledTitle = (subject) => [subject.source !== "none" && el("span.number", {}, `${subject.number} · `), styledName(subject)];
const contextOf = (subject) => subject.context?.length > 0
  && el(".context", { title: "What the catalogue often says of these images" }, subject.context.join(" · "));

const hrefOf = (subject) => link(`${subject.level.noun}/${subject.number}`);
const linkTo = (subject) => el("a", { href: hrefOf(subject) }, styledTitle(subject));

const backgroundBadge = (subject) => subject.background
  && el("span.badge.background", { title: "Mostly lettering, margins or blank paper" }, "background");

function sourceBadge(subject) {
  const text = { generated: "generated name", tags: "from tags", labels: "from labels", seed: "seeded" };
  const label = subject.renamedHere ? "renamed here" : subject.uncertain ? "uncertain name" : text[subject.source];
  return label && el("span.badge", {}, label);
}
