// The plan's islands, with reading and writing, by their shares of the time.
import { byId, html, keyedList, setText } from "./dom.js";
import { dotted, duration, percent } from "./format.js";

const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);

function createRow() {
  const [name, detail, bar, share] = [html("span"), html("small"), html("div", { class: "bar" }), html("strong")];
  function update(stage) {
    setText(name, stage.name);
    setText(detail, stage.detail);
    detail.title = stage.detail;
    setText(share, percent(stage.share));
    bar.style.setProperty("--share", `${stage.share * 100}%`);
  }
  return { node: html("li", {}, html("div", {}, name, detail), bar, share), update };
}

const show = keyedList(byId("islands"), (_, index) => index, createRow);

/** A plan has many islands that take next to no time. They share one row. */
function withRestJoined(stages) {
  const rest = stages.filter(({ share }) => share < 0.01);
  if (rest.length < 2) return stages;
  const detail = rest.map(({ name }) => name).join(", ");
  return [...stages.slice(0, -rest.length), { name: `${rest.length} others`, detail, share: sum(rest, "share") }];
}

export function showIslands({ reading, islands, writing }) {
  const all = [{ ...reading, name: "Reading" }, ...islands, { ...writing, name: "Writing" }];
  const stages = all.filter(({ runs, seconds }) => runs > 0 && seconds > 0).sort((a, b) => b.seconds - a.seconds);
  const total = sum(stages, "seconds");
  const rowOf = ({ name, backend, runs, seconds }) => ({
    name,
    detail: dotted(backend, `${duration(seconds / runs)} a run`),
    share: seconds / total,
  });
  show(withRestJoined(stages.map(rowOf)));
}
