// From the audit's findings to a list of files to remove, relabel or mend, each with its reason.

import { downloadCsv } from "#charts/files";
import { el } from "#core/dom";
import { countOf } from "#core/wording";
import { button } from "#ui/elements";
import { downloadFileList, selection } from "#ui/selection";

/** @param {ImageEntry} image @param {ImageFinding} finding @returns {Task} */
export const outlierTask = (image, { meaning }) => ({ image, action: "remove", finding: "outlier", reason: meaning });

/** @param {ImageEntry} image @param {ImageFinding} finding @returns {Task} */
export const labelTask = (image, { meaning, predicted }) => ({
  image,
  action: "relabel",
  finding: "doubtful label",
  reason: meaning,
  label: predicted,
});

/** @param {ImageEntry} image @param {Scan} scan @returns {Task} */
export const scanTask = (image, { kind, meaning }) => ({
  image,
  action: kind === "blank" ? "remove" : "mend",
  finding: `${kind} scan`,
  reason: meaning,
});

/** @param {ImageEntry} image @param {Duplicate} pair @param {ImageEntry} other @returns {Task} */
export const copyTask = (image, { leak, meaning }, other) => ({
  image,
  action: "remove",
  finding: leak ? "leak" : "duplicate",
  reason: meaning,
  other: other.id,
});

/** @param {ImageEntry} image @param {Mark | Slice} finding @param {Exhibit} exhibit @returns {Task} */
export const exhibitTask = (image, finding, { note }) =>
  "rank" in finding
    ? { image, action: "check", finding: `slice ${finding.rank}`, reason: `${note}. ${finding.meaning}` }
    : { image, action: "mend", finding: `mark ${finding.mark}`, reason: finding.meaning };

/** @param {Task[]} tasks */
function actions(tasks) {
  const removed = new Set(tasks.filter(({ action }) => action === "remove").map(({ image }) => image.id));
  const withoutCopy = tasks.find(({ other }) => removed.has(other));
  const records = tasks.map(({ image, action, finding, label = "", other = "", reason }) => ({
    image: image.id,
    action,
    finding,
    suggested_label: label,
    copy_of: other,
    reason,
  }));
  return [
    button("Download them with reasons", () => downloadCsv("to-do.csv", records)),
    removed.size > 0 &&
      button(`List the ${countOf(removed.size, "file")} to remove`, () => downloadFileList([...removed], "remove.txt")),
    withoutCopy && el("span.badge.alert", { role: "status" }, `Both ${withoutCopy.image.id} and its copy are ticked`),
  ];
}

/** The ticks are shared by the audit and the pages of its findings, so that one list can hold them all. */
const ticked = new Map();

/** `tickable` puts a tile's box on it. An image has one task for each finding that it is ticked in. */
export function taskSelection() {
  const { tickBox, panel } = selection("finding", actions, ticked);
  /** @type {Tickable} */
  const tickable = (tile, task) => {
    const { image, finding, other = "" } = task;
    const key = JSON.stringify([image.key ?? image.row, finding, other]);
    return el(".cell", {}, tile, tickBox(key, task, `${image.id} to ${task.action}`));
  };
  return { tickable, panel };
}
