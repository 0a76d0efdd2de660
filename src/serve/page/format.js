// Numbers and states, in an operator's words.

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const shortNumbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const number = (value) => (Math.abs(value) >= 100 ? wholeNumbers : shortNumbers).format(value);
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);

/** Joins the parts that are there. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export function duration(seconds) {
  if (seconds < 1) return `${Number((seconds * 1000).toPrecision(2))} ms`;
  if (seconds < 60) return `${Number(seconds.toPrecision(2))} s`;
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** The time of day, with the date if that is not today's. */
export function clockTime(date) {
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "medium" } : { dateStyle: "short", timeStyle: "short" });
}

/** What a region, a class or a total is of, if it says. */
export const labelOf = (entry) => entry?.label ?? (entry?.class == null ? undefined : `class ${entry.class}`);

export function stateName(source) {
  if (source.state === "running" && source.live) return "Live";
  if (source.state === "lost") return "Lost, retrying";
  return source.state[0].toUpperCase() + source.state.slice(1);
}
