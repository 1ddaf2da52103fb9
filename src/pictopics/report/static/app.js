// The page as a whole: which view each address shows, the header, and the keys.

import { address, link, readAddress } from "#core/addresses";
import { el, refill } from "#core/dom";
import { adopt, isUpright, loadFiltered, model, motifs, setSource, source } from "#core/model";
import { hasDraft, main, show, shownModel, shownPlace, startRouter } from "#core/router";
import { visit, whileShown } from "#core/visit";
import { count } from "#core/wording";
import { isChanging, showEditButton, undo } from "#ui/editing";
import { tellProblem, warning } from "#ui/elements";
import { filterBar } from "#ui/filters";
import { hasUnseenReviews, noteReviewsShown, reviewEvents, reviewsSent } from "#ui/reviews";
import { aboutView } from "#views/about";
import { auditView } from "#views/audit";
import { codesSent, codeView } from "#views/code";
import { canRegress, chartable, groupsView, outcomeView, regressionView, timeView } from "#views/groups";
import { imageView } from "#views/image";
import { mapView } from "#views/map";
import { overview } from "#views/overview";
import { qualityView } from "#views/quality";
import { imagesView } from "#views/search";
import { splitView } from "#views/split";
import { motifsView, motifView, topicView } from "#views/subject";
import { tagsView } from "#views/tags";
import { validateView } from "#views/validate";

/**
 * Each path, its view and its name in the menu. A view with nothing to show has no name.
 * @returns {[path: string, view: View, name?: string][]}
 */
const views = () => [
  ["", overview, "Topics"],
  ["motifs", motifsView, motifs.length > 0 && "Motifs"],
  ["images", imagesView, "Images"],
  ["tags", tagsView, source.live && "Tags"],
  ["map", mapView, "Map"],
  ["groups", groupsView, chartable("groups").length > 0 && "Groups"],
  ["time", timeView, chartable("time").length > 0 && "Time"],
  ["regression", regressionView, canRegress() && "Regression"],
  ["validate", validateView, source.live && "Validate"],
  ["audit", auditView, "Audit"],
  ["quality", qualityView, "Quality"],
  ["about", aboutView, model.nSkipped ? `About (${count(model.nSkipped)} skipped)` : "About"],
  ["topic", topicView],
  ["motif", motifView],
  ["image", imageView],
  ["split", splitView],
  ["code", codeView],
  ["outcome", outcomeView],
];

/** @type {HTMLInputElement} */
const searchBox = document.querySelector("#search input");

async function content() {
  await whileShown(Promise.all([reviewsSent, codesSent]));
  adopt(await whileShown(source.model()));
  noteReviewsShown();
  readAddress(location.hash, model.filters);
  await loadFiltered();
  // Frames take the shape of the collection's usual picture, within reason.
  document.body.style.setProperty("--aspect", String(Math.min(Math.max(model.aspect, 2 / 3), 3 / 2)));
  document.body.classList.toggle("upright", isUpright());
  const [path, argument] = address.path.split("/");
  // A sample is drawn from all the images, so no filter applies to it.
  const bar = !["validate", "code"].includes(path) && (await filterBar());
  const view = await views().find(([each]) => each === path)?.[1](argument, address.query);
  return [
    model.notice && warning(model.notice),
    bar,
    view || [el("h1", {}, "Nothing is at this address"), el("a", { href: link("") }, "Go to the topics.")],
  ];
}

function showHeader() {
  const path = address.path.split("/")[0];
  refill(
    document.getElementById("nav"),
    views()
      .filter(([, , name]) => name)
      .map(([each, , name]) => el("a", { href: link(each), "aria-current": each === path && "page" }, name)),
  );
  document.querySelector(".brand").setAttribute("href", link(""));
  if (document.activeElement !== searchBox) searchBox.value = address.query.q ?? "";
  showEditButton();
}

// Another tab or a command may change the model. The page follows, but not under the hands of a user who is typing.
async function followChanges() {
  const isFree = () => !isChanging && !hasDraft() && !document.body.hasAttribute("aria-busy");
  if (!isFree()) return;
  const latest = await source.model().catch(tellProblem);
  if (latest && (latest.version !== shownModel?.version || hasUnseenReviews(latest)) && isFree()) show();
}

/**
 * A control with data-key="x" is pressed, or entered, with that key.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const { key } = event;
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("input:not([type=checkbox]), select")) {
    if (key === "Escape") main.focus({ preventScroll: true });
    return;
  }
  if ((event.ctrlKey || event.metaKey) && key === "z" && source.live) undo();
  // While the next view loads, a key would act on the one that is leaving.
  if (event.altKey || event.ctrlKey || event.metaKey || shownPlace !== visit.place) return;
  const cell = target.closest(".cell");
  const control = controlFor(key, cell);
  if (control) {
    event.preventDefault();
    if (event.repeat && control.hasAttribute("data-once")) return;
    control.matches("form input") ? control.focus() : control.click();
  } else if (key === "ArrowLeft" || key === "ArrowRight") {
    const isBack = key === "ArrowLeft";
    /** @type {HTMLElement | null} */
    const step = main.querySelector(`[rel=${isBack ? "prev" : "next"}]`);
    if (cell) (isBack ? cell.previousElementSibling : cell.nextElementSibling)?.querySelector("a").focus();
    else step?.click();
  }
}

/**
 * `cell` is the tile that has the focus. Without one, a verdict goes to the first tile that has none.
 * @param {string} key
 * @param {Element | null} cell
 * @returns {HTMLElement | null}
 */
function controlFor(key, cell) {
  if (key === "/") return searchBox;
  if (key === "x") return cell?.querySelector(".tick");
  if (!/^[a-z]$/i.test(key)) return null;
  const selector = `[data-key=${key.toLowerCase()}]`;
  return cell?.querySelector(selector) ?? main.querySelector(`[data-verdict=""] ${selector}, ${selector}:not(.cell *)`);
}

/** @param {Source} dataSource */
export function startApp(dataSource) {
  setSource(dataSource);
  source.watch(followChanges);
  reviewEvents.addEventListener("change", showEditButton);
  addEventListener("keydown", onKey);
  // The header wraps at some widths, and must not cover what has the focus.
  const header = document.querySelector("header");
  new ResizeObserver(() => document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`)).observe(
    header,
  );
  searchBox.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const q = searchBox.value.trim();
    location.hash = address.path === "map" ? link("map", { q, colour: address.query.colour }) : link("images", { q });
  });
  startRouter({ content, showHeader });
}
