// Keys. A control with data-key="x" is pressed, or entered, with that key.

const STEPS = { ArrowLeft: ["prev", "previousSibling"], ArrowRight: ["next", "nextSibling"] };

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("input:not([type=checkbox]), select")) {
    if (key === "Escape") main.focus({ preventScroll: true });
    return;
  }
  if ((event.ctrlKey || event.metaKey) && key === "z" && source.live) undo();
  // While the next view loads, a key would act on the one that is leaving.
  if (event.altKey || event.ctrlKey || event.metaKey || shownPlace !== visit.place) return;
  const cell = target.closest(".cell"), [relation, sibling] = Object.hasOwn(STEPS, key) ? STEPS[key] : [];
  const selector = /^[a-z]$/i.test(key) && `[data-key=${key.toLowerCase()}]`;
  const control = key === "/" ? searchBox : key === "x" ? cell?.querySelector(".tick")
    : selector && (cell?.querySelector(selector) ?? main.querySelector(`[data-verdict=""] ${selector}, ${selector}:not(.cell *)`));
  if (control) {
    event.preventDefault();
    control.matches("form input") ? control.focus() : control.click();
  } else if (relation) {
    cell ? cell[sibling]?.querySelector("a").focus() : main.querySelector(`a[rel=${relation}]`)?.click();
  }
});
