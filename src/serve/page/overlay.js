// Paints shapes over the picture. It works in the screen's pixels, so that strokes and handles have one size on any source.
import { svg } from "./dom.js";
import { directionOne, linesOf } from "./drawing.js";

const polyline = (...points) => svg("polyline", { points: points.join(" ") });
const text = ([x, y], words) => svg("text", { x, y }, words);
const handle = ([cx, cy]) => svg("circle", { cx, cy, r: 5 });

function line(ends, index) {
  const [[x1, y1], [x2, y2]] = ends;
  const [dx, dy] = directionOne(ends);
  // From a third of the way, since `draw_counts` has its own arrows in the middle.
  const at = (away, along) => [x1 + (x2 - x1) / 3 + away * dx + along * dy, y1 + (y2 - y1) / 3 + away * dy - along * dx];
  const arrow = svg("g", { class: "arrow" }, polyline(at(0, 0), at(32, 0)), polyline(at(23, 7), at(32, 0), at(23, -7)));
  return [polyline(...ends), arrow, text(at(44, 0), "1"), text(at(-14 - 14 * Math.abs(dx), 0), `line ${index}`)];
}

function zone(points, name) {
  if (points.length < 3) return [polyline(...points)];
  const middle = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  return [svg("polygon", { points: points.join(" ") }), text(middle, name)];
}

/** `toScreen` maps a point of the source to one of `area`. */
export function paint(area, shapes, cursor, toScreen) {
  const groups = [...shapes].map(([name, shape]) => {
    const points = shape.points.map(toScreen);
    const parts = shape.kind === "line" ? linesOf(points).flatMap(line) : zone(points, name);
    return svg("g", { class: shape.kind }, ...parts, ...points.map(handle));
  });
  const [x, y] = toScreen(cursor);
  const cross = [polyline([x - 10, y], [x + 10, y]), polyline([x, y - 10], [x, y + 10]), text([x, y - 22], cursor.join(", "))];
  area.replaceChildren(...groups, svg("g", { class: "cursor" }, ...cross));
}
