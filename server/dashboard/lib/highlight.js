/* Source as lines of coloured pieces. highlight.js answers in HTML, which is read here and never given to the DOM. */

/** @typedef {{text: string, kind: string}} Piece  `kind` is a class of highlight.js, or "". */

/** highlight.js can take quadratic time, and a source may be a model's endless repetition. */
const MOST_CHARACTERS = 100000;
const LONGEST_LINE = 1000;

/** @type {Record<string, string>} */
const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };
const MARKUP = /<span class="([^"]*)">|(<\/span>)|([^<]+)/g;
const CUDA_WORDS = /\b(__\w+|threadIdx|blockIdx|blockDim|gridDim|warpSize|dim3)\b/;

/**
 * @param {string} source
 * @returns {string}
 */
function toMarkup(source) {
  const { hljs } = window;
  const takesOptions = parseInt(hljs.versionString ?? "9", 10) >= 11;
  const language = /^(import|from) (torch|triton)\b/m.test(source) ? "python" : "cpp";
  return takesOptions
    ? hljs.highlight(source, { language, ignoreIllegals: true }).value
    : hljs.highlight(language, source, true).value;
}

/**
 * Picks out CUDA's own words, which the C++ grammar does not know.
 * @param {string} text
 * @param {string} kind
 * @returns {Piece[]}
 */
function markCudaWords(text, kind) {
  if (/comment|string/.test(kind)) return [{ text, kind }];
  return text.split(CUDA_WORDS).map((part, index) => ({ text: part, kind: index % 2 ? "cuda" : kind }));
}

/**
 * @param {string} source
 * @returns {Piece[][]}
 */
export function highlightLines(source) {
  const plain = source.replace(/\r?\n$/, "").split(/\r?\n/);
  if (source.length > MOST_CHARACTERS || plain.some((line) => line.length > LONGEST_LINE))
    return plain.map((text) => [{ text, kind: "" }]);

  /** @type {Piece[][]} */
  const lines = [[]];
  const kinds = [""];
  for (const [, opened, closed, escaped] of toMarkup(plain.join("\n")).matchAll(MARKUP)) {
    if (closed) kinds.pop();
    else if (!escaped) kinds.push(opened);
    else {
      const text = escaped.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      text.split("\n").forEach((part, index) => {
        if (index > 0) lines.push([]);
        lines[lines.length - 1].push(...markCudaWords(part, kinds[kinds.length - 1]));
      });
    }
  }
  return lines;
}
