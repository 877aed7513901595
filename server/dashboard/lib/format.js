/* Values as people read them. What was not measured is a dash. */

/** @typedef {number | null | undefined} Measure */

export const NOTHING = "–";

/** @param {Measure} value */
export function count(value) {
  return value?.toLocaleString("en") ?? NOTHING;
}

/**
 * Three significant digits, and every digit of a whole part.
 * @param {Measure} value
 * @param {string} unit
 */
export function figure(value, unit = "") {
  if (typeof value !== "number") return NOTHING;
  if (Math.abs(value) >= 100) return count(Math.round(value)) + unit;
  if (value !== 0 && Math.abs(value) < 0.001) return value.toExponential(1) + unit;
  return Number(value.toPrecision(3)) + unit;
}

/**
 * Only exactly none is 0%, and only exactly all is 100%.
 * @param {Measure} fraction
 */
export function percent(fraction) {
  if (typeof fraction !== "number" || Number.isNaN(fraction)) return NOTHING;
  if (fraction > 0 && fraction < 0.005) return "<1%";
  if (fraction < 1 && fraction >= 0.995) return ">99%";
  return `${Math.round(fraction * 100)}%`;
}

/** @param {Measure} value */
export function score(value) {
  return value?.toFixed(2) ?? NOTHING;
}

/**
 * "39% to 82%", or nothing.
 * @param {Interval | undefined} bounds
 * @param {(value: number) => string} format
 */
export function interval(bounds, format) {
  return bounds?.map(format).join(" to ") ?? "";
}

/** @param {Measure} milliseconds */
export function duration(milliseconds) {
  if (typeof milliseconds !== "number") return NOTHING;
  if (milliseconds < 1) return figure(milliseconds * 1000, " µs");
  return milliseconds < 1000 ? figure(milliseconds, " ms") : figure(milliseconds / 1000, " s");
}

/** @param {Measure} size */
export function bytes(size) {
  if (typeof size !== "number") return NOTHING;
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return figure(size / 1024 ** power, ` ${units[power]}`);
}

/**
 * In the reader's time zone.
 * @param {Date | string | null | undefined} timestamp
 */
export function moment(timestamp) {
  if (!timestamp) return NOTHING;
  return new Date(timestamp).toLocaleString("en", {
    month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
  });
}

/**
 * "m=33 n=65"
 * @param {Record<string, number> | null | undefined} values
 */
export function sizes(values) {
  return Object.entries(values ?? {}).map(([name, size]) => `${name}=${size}`).join(" ") || NOTHING;
}

/**
 * "launch_grid" as "Launch grid".
 * @param {string} name
 */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
