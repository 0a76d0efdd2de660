// Each source's totals: the rows of a summary, in words.
import { byId, html, keyedList, setText } from "./dom.js";
import { dotted, duration, labelOf, number } from "./format.js";

/** A classifier may have a thousand. */
const maxRows = 20;

function title(row) {
  if (row.line != null) return `Line ${row.line}${row.direction == null ? "" : `, direction ${row.direction}`}`;
  if (row.zone != null) return `Visited ${row.zone}`;
  if (row.direction != null) return `Direction ${row.direction}`;
  if (row.event === "new") return "Appeared";
  if (row.event === "end") return "Left";
  return String(row.event ?? labelOf(row) ?? row.output);
}

/** As in "speed: mean 12, highest 31". A detector's score means nothing to an operator. */
function measures(row) {
  const names = Object.keys(row).filter((key) => key.startsWith("mean_") && row[key] != null).map((key) => key.slice(5));
  return names.filter((name) => name !== "score").map((name) => {
    const [mean, max] = [row[`mean_${name}`], row[`max_${name}`]];
    if (name === "seconds") return `mean ${duration(mean)}, longest ${duration(max)}`;
    return `${name}: mean ${number(mean)}, highest ${number(max)}`;
  });
}

/** Says what one count is, so that nobody takes a sum over frames for a number of people. */
function unit(row) {
  if (row.count === 0) return "nothing yet";
  if (row.unit === "track") return "each track once";
  const happened = ["line", "direction", "event", "zone", "seconds"].some((key) => key in row);
  return happened ? undefined : "summed over frames";
}

function details(row) {
  const names = [labelOf(row), row.output].filter((name) => name !== title(row));
  return dotted(...names, unit(row), ...measures(row));
}

/** Within an output, what came is listed before what left. */
function inOrder(totals) {
  const outputs = [...new Set(totals.map(({ output }) => output))];
  const rank = (row) => 2 * outputs.indexOf(row.output) + (row.event === "new" ? 0 : 1);
  return totals.sort((a, b) => rank(a) - rank(b));
}

function createRow() {
  const [name, detail, count] = [html("span"), html("small"), html("strong")];
  function update(row) {
    setText(name, title(row));
    setText(detail, details(row));
    setText(count, number(row.count));
  }
  return { node: html("li", {}, html("div", {}, name, detail), count), update };
}

function createCard({ name }) {
  const [list, more] = [html("ul"), html("small")];
  const showRows = keyedList(list, (_, index) => index, createRow);
  function update({ totals }) {
    const largest = new Set([...totals].sort((a, b) => b.count - a.count).slice(0, maxRows));
    showRows(inOrder(totals.filter((row) => largest.has(row))));
    setText(more, totals.length > maxRows ? `and ${number(totals.length - maxRows)} more, none of them higher` : "");
  }
  return { node: html("article", { class: "totals card" }, html("h3", {}, name), list, more), update };
}

const show = keyedList(byId("counts"), ({ name }) => name, createCard);

export const showCounts = ({ sources }) => show(sources.filter(({ totals }) => totals.length > 0));
