// The panel beside an enlarged source: the tools, and the YAML of what they drew.
import { byId, setOptions, setText } from "./dom.js";
import { Drawing, reversed } from "./drawing.js";
import { Sketch } from "./sketch.js";
import { toYaml } from "./yaml.js";

const keysHelp = "Or use the arrow keys, with Shift for single pixels, and Enter.";
const tools = {
  line: {
    usualName: "lines",
    likelyName: /line/i,
    help: `Drag across the picture, or tap both ends. The arrow shows direction 1. ${keysHelp}`,
  },
  zone: {
    usualName: "zone",
    likelyName: /zone|area|region|polygon|roi/i,
    help: `Tap each corner, or drag a box. Drag a corner to move it. ${keysHelp}`,
  },
};

const nameSelect = byId("shape-name");
const yaml = byId("yaml");
const sketch = new Sketch(byId("sketch"), render);

/** By the source's name and size, so that closing the viewer loses nothing. */
const drawings = new Map();
let drawing = null;
let source = null;
let constants = [];
/** A key of `tools`, while one is chosen. */
let kind = null;

/** The status gives the inputs' names but not what they are for, so this is only the first choice. */
function likelyName() {
  const other = tools[kind === "line" ? "zone" : "line"];
  const free = constants.filter((name) => !other.likelyName.test(name) && (drawing.shapes.get(name)?.kind ?? kind) === kind);
  return free.find((name) => tools[kind].likelyName.test(name)) ?? free[0] ?? tools[kind].usualName;
}

function help() {
  if (!drawing) return "You can draw once the source has given a picture.";
  return tools[kind]?.help ?? "Draw on the picture to get YAML in the source's own pixels. What runs is not changed.";
}

function yamlHelp() {
  if (constants.length === 0) return "Paste this into a step of the pipeline, such as crossings or in_zone.";
  if (byId("whole-file").checked) return "Save this, and name the file with --sources.";
  return "Paste this below this source's url in the sources file, in place of its constants.";
}

function render() {
  sketch.show(drawing && { drawing, size: [source.width, source.height], kind, name: nameSelect.value });
  for (const each of Object.keys(tools)) byId(`tool-${each}`).setAttribute("aria-pressed", each === kind);
  setText(byId("sketch-help"), help());
  byId("editor").disabled = !drawing;
  byId("shape-name-row").hidden = !kind || constants.length === 0;
  byId("undo").disabled = !drawing?.canUndo;
  byId("clear").disabled = !drawing?.shapes.size;
  byId("reverse").disabled = !(kind === "line" && drawing.points(nameSelect.value, kind).length >= 2);

  yaml.value = drawing ? toYaml(drawing.shapes, source, constants, byId("whole-file").checked) : "";
  byId("yaml-box").hidden = yaml.value === "";
  byId("whole-file-row").hidden = constants.length === 0;
  setText(byId("yaml-help"), yamlHelp());
  setText(byId("copied"), "");
}

/** Takes a source that has a size, or null. */
export function edit(newSource, newConstants) {
  const key = newSource && JSON.stringify([newSource.name, newSource.width, newSource.height]);
  if (key && !drawings.has(key)) drawings.set(key, new Drawing());
  const unchanged = drawing === drawings.get(key) && JSON.stringify(constants) === JSON.stringify(newConstants);
  [drawing, source, constants] = [drawings.get(key) ?? null, newSource, newConstants];
  if (unchanged) return;
  kind = null;
  render();
}

function chooseTool(chosen, event) {
  kind = kind === chosen ? null : chosen;
  if (kind) {
    const name = likelyName();
    setOptions(nameSelect, [...new Set([...constants, name])]);
    nameSelect.value = name;
  }
  render();
  // A click that no pointer made.
  if (kind && event.detail === 0) sketch.showCursor();
}

function undo() {
  drawing?.undo();
  render();
}

function commit(shapes) {
  drawing.commit(shapes);
  render();
}

for (const each of Object.keys(tools)) byId(`tool-${each}`).onclick = (event) => chooseTool(each, event);
nameSelect.onchange = byId("whole-file").onchange = render;
byId("undo").onclick = undo;
byId("clear").onclick = () => commit(new Map());
byId("reverse").onclick = () =>
  commit(drawing.with(nameSelect.value, { kind, points: reversed(drawing.points(nameSelect.value, kind)) }));

byId("viewer").addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z") undo();
});

// `navigator.clipboard` exists only in a secure context, which plain HTTP to another machine is not.
byId("copy").onclick = () => {
  yaml.select();
  setText(byId("copied"), document.execCommand("copy") ? "Copied" : "Selected; now copy it");
};
