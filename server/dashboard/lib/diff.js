/* The lines that differ between two texts. */

/**
 * @typedef {object} DiffLine
 * @property {"same" | "removed" | "added"} change
 * @property {number} index  Into the old lines where it was removed, and into the new ones otherwise.
 */

/** Past this many pairs of lines, the part that changed is shown as replaced whole. */
const MOST_PAIRS = 4e6;

/**
 * Gives the length of the longest common subsequence of before[i..] and after[j..].
 * @param {string[]} before
 * @param {string[]} after
 * @returns {(i: number, j: number) => number}
 */
function commonLengths(before, after) {
  const width = after.length + 1;
  const lengths = new Uint16Array((before.length + 1) * width);
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const at = i * width + j;
      lengths[at] =
        before[i] === after[j] ? lengths[at + width + 1] + 1 : Math.max(lengths[at + width], lengths[at + 1]);
    }
  }
  return (i, j) => lengths[i * width + j];
}

/**
 * @param {string[]} before
 * @param {string[]} after
 * @returns {DiffLine[]}
 */
export function diffLines(before, after) {
  const common = before.length * after.length <= MOST_PAIRS ? commonLengths(before, after) : () => 0;
  /** @type {DiffLine[]} */
  const lines = [];
  let i = 0;
  let j = 0;
  while (i < before.length || j < after.length) {
    if (before[i] === after[j]) {
      lines.push({ change: "same", index: j++ });
      i++;
    } else if (j === after.length || (i < before.length && common(i + 1, j) >= common(i, j + 1))) {
      lines.push({ change: "removed", index: i++ });
    } else {
      lines.push({ change: "added", index: j++ });
    }
  }
  return lines;
}
