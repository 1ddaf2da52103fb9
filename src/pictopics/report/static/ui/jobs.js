// The progress of work that the workbench does in the background.

import { el } from "#core/dom";
import { source } from "#core/model";
import { hasDraft, show } from "#core/router";
import { visit } from "#core/visit";
import { count } from "#core/wording";
import { soft, tellProblem } from "#ui/elements";

const SECONDS_BETWEEN_STEPS = 0.7;

/**
 * The view is shown again when the job has finished, unless the user is typing.
 * @param {JobName} name
 * @param {string} title
 * @param {Step} firstStep
 */
export function jobPanel(name, title, firstStep) {
  const line = el("span");
  const meter = el("progress", { "aria-label": title });
  const mine = visit;
  /** @param {Step | null} step */
  function follow(step) {
    if (!step && !hasDraft()) return show();
    const { title, done, total } = step ?? { title: "Finished", done: 1, total: 1 };
    line.textContent = total ? `${title}: ${count(done)} of ${count(total)}` : `${title}…`;
    total ? meter.setAttribute("value", String(done / total)) : meter.removeAttribute("value");
    setTimeout(
      () => mine === visit && source.job(name).then((answer) => follow(answer.step), tellProblem),
      1000 * SECONDS_BETWEEN_STEPS,
    );
  }
  follow(firstStep);
  return el(
    ".panel.job",
    {},
    el("b", {}, title),
    meter,
    line,
    soft("This reads every image once, and saves the result with the model. You can use the other views meanwhile."),
  );
}
