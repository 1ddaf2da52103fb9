// Renaming topics and motifs. Renames stay in the browser's storage until the user saves them as a file of edits.

const RENAMES = new Map([
  [TOPICS, { action: "rename", storage: `pictopics-renames-${data.fit}` }],
  [MOTIFS, { action: "rename-motif", storage: `pictopics-motif-renames-${data.fit}` }],
]);
// A rename is dropped when the name in the model changes.
for (const [level, renames] of RENAMES) {
  renames.changes = Object.fromEntries(Object.entries(remembered(renames.storage, {})).filter(
    ([number, change]) => numbered(level, number)?.name === change.from));
}
const renameOf = (subject) => RENAMES.get(subject.level).changes[subject.number];

function showUnsavedRenames() {
  const edits = [...RENAMES.values()].flatMap(({ action, changes }) =>
    Object.entries(changes).map(([number, change]) => ({ action, topics: [+number], name: change.to })));
  Object.assign(document.getElementById("save"), {
    hidden: !edits.length,
    textContent: `Save ${countOf(edits.length, "rename")}`,
    title: "Then run: pictopics edit DIR --apply edits.json",
    onclick: () => download("edits.json", { format_version: constants.editsVersion, fit: data.fit, edits }),
  });
}

function renameForm(subject) {
  const input = el("input", { "aria-label": "New name", placeholder: "A better name", maxlength: constants.longestName });
  const onsubmit = (event) => {
    event.preventDefault();
    const name = input.value.trim(), { storage, changes } = RENAMES.get(subject.level);
    if (name && name !== subject.name) changes[subject.number] = { from: subject.name, to: name };
    else delete changes[subject.number];
    remember(storage, changes);
    showUnsavedRenames();
    show();
  };
  return [
    el("form", { onsubmit }, input, " ", el("button", {}, "Rename")),
    renameOf(subject) && el("span.soft", {}, "Save the renames above, then run ", code("pictopics edit DIR --apply edits.json")),
  ];
}
