// The small pictures of a map, which are fetched as they come into view.

import { model, source } from "#core/model";
import { busyWith } from "#core/visit";
import { tellProblem } from "#ui/elements";
import { bytesOf } from "#ui/painting";

// Each size has its longest side, and keeps its latest pictures. One that could not be had is null.
const SIZES = [
  { side: 64, most: 8000, kept: /** @type {Map<string, ImageBitmap | null>} */ (new Map()) },
  { side: 224, most: 800, kept: /** @type {Map<string, ImageBitmap | null>} */ (new Map()) },
];

/** @param {number} row */
const keyOf = (row) => `${model.contents}/${row}`;

/** @param {number} row */
export const thumbnailOf = (row) => SIZES[1].kept.get(keyOf(row)) ?? SIZES[0].kept.get(keyOf(row));

/** @param {number} row @param {number} side */
async function decoded(row, side) {
  const { picture } = await source.picture(row, false, true);
  if (!picture) return null;
  const [, height, width] = picture.shape;
  const scale = Math.min(1, side / Math.max(width, height));
  return createImageBitmap(new Blob([bytesOf(picture.webp)], { type: "image/webp" }), {
    resizeWidth: Math.ceil(width * scale),
    resizeHeight: Math.ceil(height * scale),
    resizeQuality: "medium",
  });
}

/**
 * The result takes the rows that are wanted now, the most urgent last, and the side at which they are shown.
 * @param {() => void} arrived
 * @param {() => boolean} isShown
 */
export function thumbnailLoader(arrived, isShown) {
  /** @type {number[]} */
  let wanted = [];
  let [size] = SIZES;
  let nLoaders = 0;

  async function load() {
    nLoaders += 1;
    while (wanted.length && isShown()) {
      const [row, { side, most, kept }] = [wanted.pop(), size];
      const key = keyOf(row);
      if (kept.has(key)) continue;
      if (kept.size >= most) kept.delete(kept.keys().next().value);
      kept.set(key, null);
      await decoded(row, side).then((bitmap) => kept.set(key, bitmap), tellProblem);
      arrived();
    }
    nLoaders -= 1;
  }

  /** @param {number[]} rows @param {number} side */
  return (rows, side) => {
    size = SIZES[side > 1.25 * SIZES[0].side && rows.length <= SIZES[1].most ? 1 : 0];
    wanted = rows.slice(-size.most).filter((row) => !size.kept.has(keyOf(row)));
    // Browsers make six requests at a time, and two are left for the views' data.
    while (wanted.length && isShown() && nLoaders < 4) busyWith(load());
  };
}
