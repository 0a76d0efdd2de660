// The plan's islands, with reading and writing, by their shares of the time.
import { byId, html, keyedList, setText } from "./dom.js";
import { dotted, duration, percent } from "./format.js";

function createRow() {
  const [name, detail, bar, share] = [html("span"), html("small"), html("div", { class: "bar" }), html("strong")];
  function update(stage) {
    setText(name, stage.name);
    setText(detail, dotted(stage.backend, `${duration(stage.seconds / stage.runs)} a run`));
    setText(share, percent(stage.share));
    bar.style.setProperty("--share", `${stage.share * 100}%`);
  }
  return { node: html("li", {}, html("div", {}, name, detail), bar, share), update };
}

const show = keyedList(byId("islands"), (_, index) => index, createRow);

export function showIslands({ reading, islands, writing }) {
  const all = [{ ...reading, name: "Reading" }, ...islands, { ...writing, name: "Writing" }];
  const stages = all.filter(({ runs, seconds }) => runs > 0 && seconds > 0);
  const total = stages.reduce((sum, { seconds }) => sum + seconds, 0);
  show(stages.map((stage) => ({ ...stage, share: stage.seconds / total })));
}
