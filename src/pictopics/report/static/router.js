// Addresses, navigation and keys.

// For each path, its view and its name in the menu. A view with nothing to show has no name.
const VIEWS = new Map([
  ["", [overview, "Topics"]],
  ["motifs", [motifsView, motifs.length > 0 && "Motifs"]],
  ["map", [mapView, "Map"]],
  ["images", [imagesView, "Images"]],
  ["groups", [groupsView, data.groups.length > 0 && "Groups"]],
  ["time", [timeView, data.times.length > 0 && "Time"]],
  ["regression", [regressionView, data.regression && "Regression"]],
  ["audit", [auditView, "Audit"]],
  ["quality", [qualityView, "Quality"]],
  ["about", [aboutView, data.nSkipped ? `About (${count(data.nSkipped)} skipped)` : "About"]],
  ["topic", [topicView]],
  ["motif", [motifView]],
  ["image", [imageView]],
]);

const main = document.getElementById("view");
const searchBox = document.querySelector("#search input");

function show() {
  const [address, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [path, argument] = address.split("/");
  const query = Object.fromEntries(new URLSearchParams(search));
  const menuInUse = document.activeElement.matches("select") && document.activeElement.ariaLabel;
  waiting = [];
  const content = VIEWS.get(path)?.[0](argument, query)
    ?? [el("h1", {}, "Nothing is at this address"), el("a", { href: link("") }, "Go to the topics.")];
  main.replaceChildren(el("div", {}, content));
  document.title = `${main.querySelector("h1").textContent} · pictopics`;
  document.getElementById("nav").replaceChildren(...[...VIEWS].filter(([, [, name]]) => name).map(
    ([each, [, name]]) => el("a", { href: link(each), "aria-current": each === path && "page" }, name)));
  searchBox.value = query.q ?? "";
  ([...main.querySelectorAll("select")].find((each) => each.ariaLabel === menuInUse) ?? main).focus({ preventScroll: true });
}

// The browser would restore the scroll position before the view is built, so the page does it instead.
history.scrollRestoration = "manual";
const scrolledTo = new Map();
addEventListener("hashchange", (event) => {
  scrolledTo.set(event.oldURL, scrollY);
  const returning = history.state === "seen";
  history.replaceState("seen", "");
  show();
  scrollTo(0, returning ? scrolledTo.get(event.newURL) ?? 0 : 0);
});

document.getElementById("search").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = link("images", { q: searchBox.value.trim() });
});

addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
  }
  const relation = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (relation) main.querySelector(`a[rel=${relation}]`)?.click();
});

history.replaceState("seen", "");
showUnsavedRenames();
show();
