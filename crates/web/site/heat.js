// The heat simulation's frame loop and brush.

import { bytes, find, say } from "./dom.js";
import { Plate } from "./pkg/lanework.js";

/** @typedef {import("./pkg/lanework.js").Device} Device */
/** @typedef {[number, number]} Point In cells. */
/** @typedef {{ width: number, height: number, steps: number, pixelsPerCell: number }} Size */

/** @type {Size} */
const ON_GPU = { width: 768, height: 480, steps: 24, pixelsPerCell: 2 };
/** @type {Size} */
const IN_SOFTWARE = { width: 256, height: 160, steps: 4, pixelsPerCell: 2 };

/** How far the pen that draws until the visitor does moves in a frame, and has moved before the first. */
const PEN_STEP = 0.035;
const PEN_HEAD_START = 80;

/** @returns {Promise<number>} */
const nextFrame = () => new Promise(requestAnimationFrame);

export class Heat {
  #canvas = find("plate", HTMLCanvasElement);
  #brush = find("brush", HTMLInputElement);
  #device;
  #plate;
  #size;
  /** @type {Map<number, Point>} Where each pressed pointer last was. */
  #pointers = new Map();
  /** @type {number | null} */
  #pen = 0;
  #paused = false;
  #inView = true;
  #stale = true;
  /** While set, the plate leaves the GPU alone. */
  suspended = false;

  /**
   * @param {Device} device
   * @param {Plate} plate
   * @param {Size} size
   */
  constructor(device, plate, size) {
    this.#device = device;
    this.#plate = plate;
    this.#size = size;
    this.#listen();
    this.#pause(matchMedia("(prefers-reduced-motion: reduce)").matches);
    for (let frame = 0; frame < PEN_HEAD_START; frame++) this.#advance();
  }

  #listen() {
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pen = null;
      this.#stroke(event);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.#pointers.has(event.pointerId)) this.#stroke(event);
    });
    canvas.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    find("pause", HTMLElement).addEventListener("click", () => this.#pause(!this.#paused));
    find("clear", HTMLElement).addEventListener("click", () => {
      this.#pen = null;
      this.#plate.clear();
      this.#stale = true;
    });
    new IntersectionObserver((changes) => (this.#inView = changes[changes.length - 1].isIntersecting)).observe(canvas);
  }

  /** @param {boolean} paused */
  #pause(paused) {
    this.#paused = paused;
    say("pause", paused ? "Play" : "Pause");
  }

  /** @param {PointerEvent} event */
  #stroke({ pointerId, offsetX, offsetY }) {
    const cellsPerPixel = this.#size.width / this.#canvas.clientWidth;
    /** @type {Point} */
    const to = [offsetX * cellsPerPixel, offsetY * cellsPerPixel];
    this.#paint(this.#pointers.get(pointerId) ?? to, to);
    this.#pointers.set(pointerId, to);
  }

  /**
   * @param {Point} from
   * @param {Point} to
   */
  #paint(from, to) {
    if (this.suspended) return;
    this.#plate.paint(...from, ...to, (this.#brush.valueAsNumber * this.#size.width) / 120);
    this.#stale = true;
  }

  #advance() {
    const { width, height } = this.#size;
    /** @type {(time: number) => Point} */
    const curve = (time) => [width * (0.5 - 0.38 * Math.cos(time)), height * (0.5 + 0.32 * Math.sin(2.3 * time))];
    if (this.#pen !== null) this.#paint(curve(this.#pen), curve((this.#pen += PEN_STEP)));
    for (const held of this.#pointers.values()) this.#paint(held, held);
    this.#plate.advance();
    this.#stale = true;
  }

  /** @returns {Promise<never>} */
  async run() {
    const { width, height, steps } = this.#size;
    let [since, frames] = [performance.now(), 0];
    for (;;) {
      await this.#device.ready();
      const now = await nextFrame();
      const active = this.#inView && !this.suspended;
      if (active && !this.#paused) {
        this.#advance();
        frames += 1;
      }
      if (active && this.#stale) {
        this.#plate.draw();
        this.#stale = false;
      }
      if (now - since >= 500) {
        const rate = Math.round((1000 * frames * steps) / (now - since)).toLocaleString("en");
        const pace = active && !this.#paused ? `${rate} steps/s` : "paused";
        say("heat-status", `${width} × ${height} · ${pace} · ${bytes(this.#device.heldBytes)} held`);
        [since, frames] = [now, 0];
      }
    }
  }
}

/**
 * @param {Device} device
 * @returns {Promise<Heat>}
 */
export async function createHeat(device) {
  const size = device.isSoftware ? IN_SOFTWARE : ON_GPU;
  const canvas = find("plate", HTMLCanvasElement);
  canvas.width = size.width * size.pixelsPerCell;
  canvas.height = size.height * size.pixelsPerCell;
  return new Heat(device, await Plate.create(device, canvas, size.width, size.height, size.steps), size);
}
