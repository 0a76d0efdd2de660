// Turns a mouse, a finger and the keyboard into changes of a drawing.
import { afterDrag } from "./drawing.js";
import { paint } from "./overlay.js";

/** In the screen's pixels: a shorter move is a tap, and a press this near to a point takes hold of it. */
const tapDistance = 6;
const gripDistance = 14;
const arrowKeys = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Sketch {
  #area;
  #onChange;
  /** `{drawing, size, kind, name}`. Without a `kind`, it only shows the drawing. */
  #target = null;
  /** `{from, grip, dragged}`, while a pointer is down. */
  #press = null;
  #cursor = [0, 0];

  constructor(area, onChange) {
    this.#area = area;
    this.#onChange = onChange;
    area.onpointerdown = (event) => this.#pointerDown(event);
    area.onpointermove = (event) => this.#pointerMove(event);
    area.onpointerup = (event) => this.#pointerUp(event);
    area.onpointercancel = () => this.show(this.#target);
    area.onkeydown = (event) => this.#keyDown(event);
    new ResizeObserver(() => this.#paint()).observe(area.parentNode);
  }

  show(target) {
    if (target && target.drawing !== this.#target?.drawing) this.#cursor = target.size.map((side) => Math.round(side / 2));
    this.#target = target;
    this.#press = null;
    this.#area.classList.toggle("active", Boolean(target?.kind));
    this.#area.tabIndex = target?.kind ? 0 : -1;
    this.#paint();
  }

  /** Takes the focus, for a user without a pointer. */
  showCursor() {
    this.#area.classList.add("keyboard");
    this.#area.focus();
  }

  #paint(shapes = this.#target?.drawing.shapes) {
    if (shapes && this.#area.clientWidth > 0) paint(this.#area, shapes, this.#cursor, (point) => this.#toScreen(point));
    else this.#area.replaceChildren();
  }

  #toScreen([x, y]) {
    const box = this.#area.getBoundingClientRect();
    return [(x * box.width) / this.#target.size[0], (y * box.height) / this.#target.size[1]];
  }

  #inside(point) {
    return point.map((value, axis) => Math.min(Math.max(Math.round(value), 0), this.#target.size[axis]));
  }

  #pointOf({ clientX, clientY }) {
    const box = this.#area.getBoundingClientRect();
    const [width, height] = this.#target.size;
    return this.#inside([((clientX - box.left) * width) / box.width, ((clientY - box.top) * height) / box.height]);
  }

  get #points() {
    return this.#target.drawing.points(this.#target.name, this.#target.kind);
  }

  #shapesWith(points) {
    const { drawing, name, kind } = this.#target;
    return drawing.with(name, { kind, points });
  }

  #commit(shapes) {
    this.#target.drawing.commit(shapes);
    this.#onChange();
  }

  /** The shapes as they would be if the pointer were lifted here. */
  #outcome(event) {
    const { from, grip } = this.#press;
    const to = this.#pointOf(event);
    const points = this.#points;
    this.#press.dragged ||= distance(this.#toScreen(from), this.#toScreen(to)) >= tapDistance;
    if (!this.#press.dragged) return this.#shapesWith([...points, points[grip] ?? from]);
    if (grip >= 0) return this.#shapesWith(points.map((point, i) => (i === grip ? to : point)));
    return this.#shapesWith(afterDrag(this.#target.kind, points, from, to));
  }

  #pointerDown(event) {
    if (!this.#target?.kind || !event.isPrimary || event.button !== 0) return;
    const from = this.#pointOf(event);
    const grip = this.#points.findLastIndex((point) => distance(this.#toScreen(point), this.#toScreen(from)) <= gripDistance);
    this.#press = { from, grip, dragged: false };
    this.#area.setPointerCapture(event.pointerId);
    this.#area.classList.remove("keyboard");
  }

  #pointerMove(event) {
    if (this.#press && event.isPrimary) this.#paint(this.#outcome(event));
  }

  #pointerUp(event) {
    if (this.#press && event.isPrimary) this.#commit(this.#outcome(event));
  }

  #keyDown(event) {
    if (!this.#target?.kind) return;
    const way = arrowKeys[event.key];
    if (way) {
      const step = event.shiftKey ? 1 : 10;
      this.#cursor = this.#inside(this.#cursor.map((value, axis) => value + way[axis] * step));
      this.#paint();
    } else if (event.key === "Enter" || event.key === " ") {
      this.#commit(this.#shapesWith([...this.#points, this.#cursor]));
    } else {
      return;
    }
    event.preventDefault();
    this.showCursor();
  }
}
