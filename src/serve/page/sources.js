// A tile for each source: its picture, its state and its figures.
import { getSnapshot } from "./api.js";
import { byId, html, keyedList, pictureWidth, setText } from "./dom.js";
import { duration, number, stateName } from "./format.js";
import { forgetPicture, watchPicture } from "./picture_queue.js";
import { openViewer } from "./viewer.js";

const maxPicturesPerSecond = 5;

/** Those without a value are left out. */
const figuresOf = (source) =>
  [
    ["Rate", `${number(Number(source.fps.toFixed(source.fps < 1 ? 2 : 1)))} fps`],
    ["Latency", source.frames > 0 ? duration(source.latency.p50) : "–"],
    ["Dropped", number(source.dropped)],
    ["Failed", source.failed > 0 && number(source.failed)],
    ["Not written", source.unwritten > 0 && number(source.unwritten)],
    ["Times lost", source.losses > 0 && number(source.losses)],
  ].filter(([, value]) => value);

function createFigure([name]) {
  const value = html("dd");
  return { node: html("div", {}, html("dt", {}, name), value), update: ([, text]) => setText(value, text) };
}

function createTile(source) {
  const img = html("img", { alt: "" });
  const button = html("button", { "aria-label": `Open ${source.name}` }, img, html("span", { class: "no-picture" }, "No picture"));
  const state = html("span", { class: "state" });
  const problem = html("p", { class: "problem" });
  const figures = html("dl");
  const showFigures = keyedList(figures, ([name]) => name, createFigure);
  const header = html("header", {}, html("h3", {}, source.name), state);
  const node = html("article", { class: "tile card" }, button, header, problem, figures);
  button.onclick = () => openViewer(source.name);

  // A source that does not run has no newer picture, unless its count has changed.
  let framesShown = 0;
  const isDue = (age) =>
    source.frames > 0 &&
    (source.state === "running" || source.frames !== framesShown) &&
    age >= 1000 / Math.min(Math.max(source.fps, 1), maxPicturesPerSecond);
  const fetch = async () => {
    const { name, frames } = source;
    const blob = await getSnapshot(name, pictureWidth(img));
    framesShown = frames;
    return blob;
  };
  watchPicture(img, fetch, isDue);

  function update(newer) {
    source = newer;
    node.dataset.state = state.dataset.state = source.state;
    setText(state, stateName(source));
    setText(problem, source.problem ?? "");
    showFigures(figuresOf(source));
  }
  return { node, update, remove: () => forgetPicture(img) };
}

// A name that gets another URL must not keep the old camera's picture.
const show = keyedList(byId("sources"), ({ name, url }) => JSON.stringify([name, url]), createTile);

export const showSources = ({ sources }) => show(sources);
