// The bar above every view: the filter, and the switch for highlighting.

import {
  address,
  asQuery,
  conditionsIn,
  filter,
  here,
  isHighlighting,
  picked,
  showsThemes,
  WHERE,
} from "#core/addresses";
import { el } from "#core/dom";
import { filtered, model, source } from "#core/model";
import { stay } from "#core/router";
import { count, countOf } from "#core/wording";
import { button, code } from "#ui/elements";
import { menu, namesAsOptions } from "#ui/menus";

export async function filterBar() {
  const conditions = conditionsIn(address.query);
  const columns = conditions.map(([name]) => name);
  const unused = model.filters.filter((name) => !columns.includes(name));
  /** @param {string[][]} all */
  const hrefOfAll = (all) =>
    `#/${address.path}?${new URLSearchParams({ ...picked(address.query, (key) => !WHERE.test(key)), ...asQuery(all) })}`;
  /** @param {number} i @param {string[]} condition */
  const hrefWith = (i, condition) =>
    hrefOfAll(Object.assign([...conditions], { [i]: condition }).filter(([name]) => name));

  /** @param {number} i */
  const columnMenu = (i) =>
    menu(
      i ? `Filter ${i + 1} by` : "Filter by",
      [
        ["", i ? "nothing else" : "nothing"],
        ...namesAsOptions(model.filters.filter((name) => name === columns[i] || unused.includes(name))),
      ],
      columns[i],
      (name) => hrefWith(i, [name, ""]),
      i ? "and by" : "Filter by",
    );

  /** @param {string[]} condition @param {number} i */
  const valueMenu = async ([name, current], i) => {
    const others = asQuery(conditions.filter(([, value], k) => value && k !== i));
    const values = (await source.values(name, others)).filter(([, n]) => n > 0);
    const options = values.map(([value, n]) => [value, `${value} (${count(n)})`]);
    if (current && !values.some(([value]) => value === current)) options.unshift([current, current]);
    return menu(
      i ? `Group ${i + 1}` : "Group",
      [["", "any"], ...options],
      current,
      (value) => hrefWith(i, [name, value]),
      "",
    );
  };

  const valueMenus = await Promise.all(conditions.map(valueMenu));
  /** @type {HTMLInputElement} */
  const highlight = el("input", {
    type: "checkbox",
    checked: isHighlighting(),
    "data-key": "h",
    onchange: () =>
      stay(here({ plain: highlight.checked === showsThemes() ? Number(!highlight.checked) : null }), true),
  });
  return el(
    filtered ? ".controls.filters.active" : ".controls.filters",
    {},
    columns.map((_, i) => el(".pair", {}, columnMenu(i), valueMenus[i])),
    unused.length > 0 && Object.keys(filter()).length === columns.length && columnMenu(columns.length),
    filtered && [
      el(
        "span",
        {},
        `${count(filtered.nImages)} of ${countOf(model.nListed, model.nListed < model.nImages ? "listed image" : "image")}`,
      ),
      button("Clear the filter", () => stay(hrefOfAll([]))),
      !source.live && el("span.soft", {}, "For shares under a filter, run ", code("pictopics serve"), "."),
    ],
    model.nPictures > 0 &&
      !/^(image\/|map$)/.test(address.path) &&
      el("label.switch", { title: "Dim what is not part of the topic, motif or match (H)" }, highlight, "Highlight"),
  );
}
