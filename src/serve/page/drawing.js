// What the user has drawn on one source, in the source's pixels, with its history.
//
// Each shape is the value of one input: `{kind: "line", points}` holds any number of lines, two points each, and
// `{kind: "zone", points}` one polygon. Shapes are never changed in place, so the history can share them.

export const linesOf = (points) => points.flatMap((point, i) => (i % 2 === 1 ? [[points[i - 1], point]] : []));
const samePoint = (a, b) => a[0] === b[0] && a[1] === b[1];

/** The unit vector of the direction that the op `crossings` calls 1: to the right, as you walk along the line. */
export function directionOne([[x1, y1], [x2, y2]]) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  return [(y1 - y2) / length, (x2 - x1) / length];
}

/** A line needs a length, and a zone's corners must differ. */
function isSound({ kind, points }) {
  if (kind === "line") return linesOf(points).every(([from, to]) => !samePoint(from, to));
  return new Set(points.map(String)).size === points.length;
}

export class Drawing {
  /** By the input's name. */
  shapes = new Map();
  #history = [];

  /** An input holds one kind of shape, so drawing the other kind starts it afresh. */
  points(name, kind) {
    const shape = this.shapes.get(name);
    return shape?.kind === kind ? shape.points : [];
  }

  /** The shapes as they would be with this one. */
  with(name, shape) {
    return isSound(shape) ? new Map(this.shapes).set(name, shape) : this.shapes;
  }

  commit(shapes) {
    if (shapes === this.shapes) return;
    this.#history.push(this.shapes);
    this.shapes = shapes;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  undo() {
    this.shapes = this.#history.pop() ?? this.shapes;
  }
}

/** The points after a drag over a free part of the picture. */
export function afterDrag(kind, points, from, to) {
  if (kind === "line") return points.length % 2 === 0 ? [...points, from, to] : [...points, to];
  return points.length === 0 ? [from, [to[0], from[1]], to, [from[0], to[1]]] : [...points, to];
}

/** The points with the last whole line the other way round. */
export function reversed(points) {
  const end = points.length - (points.length % 2);
  return [...points.slice(0, end - 2), points[end - 1], points[end - 2], ...points.slice(end)];
}
