// The workbench's `source`, which asks the server. It has the methods of the one in offline.js, and those that change the model.

import { picked, searchParams } from "#core/addresses";
import { model, motifs } from "#core/model";
import { show } from "#core/router";
import { whileShown } from "#core/visit";

const SECONDS_BETWEEN_CHECKS = 3;

/** @returns {Source} */
export function liveSource() {
  const token = new URLSearchParams(location.search).get("token");
  /** @param {string} path @param {Arguments} [query] */
  const url = (path, query = {}) =>
    `/${path}?${searchParams({ ...picked(query, (_, value) => value != null && value !== ""), token })}`;
  let isReachable = true;

  /** @param {string} address @param {RequestInit} [options] */
  async function reach(address, options) {
    const response = await fetch(address, options).catch(() => Response.error());
    isReachable = response.type !== "error" && response.status !== 403;
    if (!isReachable)
      throw new Error("The workbench has stopped. Run `pictopics serve` again, and open the address that it prints.");
    return response;
  }

  /** @param {string} path @param {Arguments} query @param {object} [body] */
  async function request(path, query, body) {
    const options = body && {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    };
    const contents = model?.contents;
    const response = await reach(url(`api/${path}`, query), options);
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    // After a new fit, the rows in an answer would not be those of the pictures in the page.
    if (path !== "model" && !body && response.headers.get("Model-Contents") !== contents) {
      if (contents === model.contents) show();
      throw new Error("The model has changed. The page now shows how it is.", { cause: "changed" });
    }
    return answer;
  }

  /** @param {string} path @param {Arguments} query */
  const get = (path, query) => whileShown(request(path, query));
  /** @type {Map<string, ReturnType<typeof request>>} */
  const answers = new Map();

  /**
   * For answers that stay the same until the model changes.
   * @param {string} path
   * @param {Arguments} [query]
   */
  function once(path, query) {
    const key = url(path, query);
    if (!answers.has(key))
      answers.set(
        key,
        request(path, query).catch((error) => {
          answers.delete(key);
          throw error;
        }),
      );
    return whileShown(answers.get(key));
  }

  return {
    live: true,
    get searchesIn() {
      return [
        "catalogue",
        ...(model.suggestsTags ? ["suggested"] : []),
        ...(motifs.length || model.hasTags ? ["pictures"] : []),
      ];
    },

    async model() {
      const latest = await request("model", { unless: model?.version });
      if (latest.unchanged && latest.nLogged === model.nLogged) return model;
      answers.clear();
      return latest.unchanged ? Object.assign(model, { nLogged: latest.nLogged }) : latest;
    },

    watch(changed) {
      const check = () => document.hidden || !isReachable || changed();
      setInterval(check, 1000 * SECONDS_BETWEEN_CHECKS);
      addEventListener("visibilitychange", check);
    },

    edit: (edit) => request("edit", {}, { ...edit, seen: model.revision }),
    undo: () => request("undo", {}, { seen: model.revision }),
    split: (topic, moved) => request("split", {}, { topic, motifs: moved, seen: model.revision }),
    halves: (topic, moved) => get("halves", { topic, motifs: moved }),
    review: (images, tag, verdict) =>
      request("review", {}, { images: images.map((image) => image.key), tag, verdict }).finally(() => answers.clear()),
    tags: (filter) => get("tags", filter),
    questions: () => get("questions", {}),
    draw: (asked) => request("draw", {}, { ...asked, seen: model.revision }),
    sheet: (sample, coder) => get("sheet", { sample, coder }),
    code: (sample, coder, image, answer) => request("code", {}, { sample, coder, image, answer }),
    validation: (query) => get("validation", query),
    outcome: (columns, log, filter) =>
      once("charts/outcome", { ...filter, log: log ? 1 : null, columns: JSON.stringify(columns) }),
    tagNames: () => once("tag-names"),

    part: (name) => once(`parts/${name}`),
    values: (column, filter) => once("values", { ...filter, column }),
    cards: (filter) => once("cards", filter),
    chart: (kind, columns, filter, period) =>
      once(`charts/${kind}`, { ...filter, period, columns: JSON.stringify(columns) }),
    difference: ({ column, period }, one, other, filter) =>
      once("charts/difference", { ...filter, period, one, other, columns: JSON.stringify([column]) }),
    job: (name, start) => whileShown(request("job", {}, { name, start: start || null })),
    map: () => once("map"),
    colours: (column) => once("colours", { column }),
    typicalWords: (column) => once("words", { column }),
    audit: (columns, filter) => once("audit", { ...filter, ...columns }),
    images: async (rows, filter) => (rows.length ? get("images", { ...filter, rows }) : []),
    image: async (row, key) => (key || row < model.nImages ? get(`images/${row}`, { key }) : undefined),
    picture: (row, encode, plain) => request(`pictures/${row}`, { encode: encode ? 1 : null, plain: plain ? 1 : null }),
    search: (query, start, n) => get("search", { ...query, start, n }),
    ids: (query) => request("ids", query),
    rows: (query) => get("rows", query),
    async identify(rows) {
      const { ids, keys } = await request("identities", {});
      return rows.map((row) => ({ row, id: ids[row], key: keys[row] }));
    },

    largeUrl: (row) => url(`large/${row}`),
    originalUrl: (row) => url(`original/${row}`),
    async catalogue() {
      const response = await reach(url("catalogue.csv"));
      if (!response.ok) throw new Error((await response.json()).error);
      return response.blob();
    },
  };
}
