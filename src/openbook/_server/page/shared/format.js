// Names, numbers and times for people.

const SIZES = ["bytes", "kB", "MB", "GB", "TB"];
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const CORRECTIONS = "@corrections/"; // Each one's id starts so.

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const moment = (iso) => MOMENT.format(new Date(iso));
export const titleOf = ({ title, document }) => title || document.split("/").at(-1);
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A reader needs one name from each list. */
export function readersOf(lists) {
  const words = (names) => names.join(" or ") || "only the owner";
  return lists.map((names) => (lists.length > 1 && names.length > 1 ? `(${words(names)})` : words(names))).join(" and ");
}

export function duration(seconds) {
  if (seconds < 0.001) return "<1 ms";
  return seconds < 0.9995 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;
}

/** null is a price that is unknown, which is not the same as free. */
export function dollars(cost) {
  if (cost === null) return "unknown";
  if (cost === 0) return "$0";
  return cost < 0.0001 ? "<$0.0001" : `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
}

export function size(bytes) {
  const power = Math.min(SIZES.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return `${number(Number((bytes / 1000 ** power).toPrecision(3)))} ${SIZES[power]}`;
}
