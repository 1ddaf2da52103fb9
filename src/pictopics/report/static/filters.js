// The bar above every view: the filter, and the switch for highlighting.

// Each subject's share, count and examples among the images that pass the filter, or null without a filter.
let filtered = null;
const cardOf = (subject) => filtered?.[subject.level.key][subject.column] ?? subject;
const nPassing = () => filtered?.nImages ?? data.nImages;
const collectionName = () => filtered ? "the images that pass the filter" : "the collection";

async function filterBar() {
  filtered = isFiltered() ? await source.cards(filter()) : null;
  const columns = Object.keys(address.query).filter((key) => key.startsWith(WHERE)).map((key) => key.slice(WHERE.length));
  const unused = data.filters.filter((name) => !columns.includes(name));
  const without = Object.fromEntries(columns.map((name) => [WHERE + name, null]));

  const columnMenu = (i) => menu(i ? `Filter ${i + 1} by` : "Filter by",
    [["", i ? "nothing else" : "nothing"], ...namesAsOptions(data.filters.filter((name) => name === columns[i] || unused.includes(name)))], columns[i],
    (name) => {
      const names = Object.assign([...columns], { [i]: name }).filter(Boolean);
      const values = names.map((each) => [WHERE + each, address.query[WHERE + each] ?? ""]);
      const rest = picked(address.query, (key) => !key.startsWith(WHERE));
      return `#/${address.path}?${new URLSearchParams([...Object.entries(rest), ...values])}`;
    }, i ? "and by" : "Filter by");

  const valueMenu = async (name, i) => {
    const values = await source.values(name), current = address.query[WHERE + name];
    const options = values.map(([value, n]) => [value, `${value} (${count(n)})`]);
    if (current && !values.some(([value]) => value === current)) options.unshift([current, current]);
    return menu(i ? `Group ${i + 1}` : "Group", [["", "any"], ...options], current, (value) => here({ [WHERE + name]: value }), "");
  };

  const valueMenus = await Promise.all(columns.map(valueMenu));
  const highlight = el("input", { type: "checkbox", checked: isHighlighting(), "data-key": "h",
    onchange: () => stay(here({ plain: highlight.checked === showsThemes() ? Number(!highlight.checked) : null }), true) });
  return el(filtered ? ".controls.filters.active" : ".controls.filters", {},
    columns.map((_, i) => el(".pair", {}, columnMenu(i), valueMenus[i])),
    unused.length > 0 && Object.keys(filter()).length === columns.length && columnMenu(columns.length),
    filtered && [
      el("span", {}, `${count(filtered.nImages)} of ${countOf(data.nListed, data.nListed < data.nImages ? "listed image" : "image")}`),
      button("Clear the filter", () => stay(here(without)))],
    data.nPictures > 0 && !address.path.startsWith("image/") && el("label.switch", { title: "Dim what is not part of the topic, motif or match (H)" }, highlight, "Highlight"));
}
