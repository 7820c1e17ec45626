// A simulation's frame loop and brush.

import { bytes, find, nextFrame, prefersReducedMotion, say, watchView } from "./dom.js";
import { Plate } from "./pkg/lanework.js";

/** @typedef {import("./pkg/lanework.js").Device} Device */
/** @typedef {"heat" | "gray-scott"} Model It is also the id of its card, with which the ids of its parts start. */
/** @typedef {[number, number]} Point In cells. */
/** @typedef {{ width: number, height: number, steps: number, pixelsPerCell: number }} Size */

/** @type {Record<Model, { onGpu: Size, inSoftware: Size }>} */
const SIZES = {
  heat: {
    onGpu: { width: 768, height: 480, steps: 24, pixelsPerCell: 2 },
    inSoftware: { width: 256, height: 160, steps: 4, pixelsPerCell: 2 },
  },
  "gray-scott": {
    onGpu: { width: 576, height: 216, steps: 32, pixelsPerCell: 3 },
    inSoftware: { width: 192, height: 72, steps: 8, pixelsPerCell: 3 },
  },
};

/** How far the pen that draws until the visitor does moves in a frame, and has moved before the first. */
const PEN_STEP = 0.035;
const PEN_HEAD_START = 80;

export class Simulation {
  #model;
  #canvas;
  #brush;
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
   * @param {Model} model
   * @param {Plate} plate
   * @param {Size} size
   */
  constructor(device, model, plate, size) {
    this.#model = model;
    this.#canvas = find(`${model}-plate`, HTMLCanvasElement);
    this.#brush = find(`${model}-brush`, HTMLInputElement);
    this.#device = device;
    this.#plate = plate;
    this.#size = size;
    this.#listen();
    this.#pause(prefersReducedMotion());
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
    find(`${this.#model}-pause`, HTMLElement).addEventListener("click", () => this.#pause(!this.#paused));
    find(`${this.#model}-clear`, HTMLElement).addEventListener("click", () => {
      this.#pen = null;
      this.#plate.clear();
      this.#stale = true;
    });
    watchView(canvas, (isInView) => (this.#inView = isInView));
  }

  /** @param {boolean} paused */
  #pause(paused) {
    this.#paused = paused;
    say(`${this.#model}-pause`, paused ? "Play" : "Pause");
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
        say(`${this.#model}-status`, `${width} × ${height} · ${pace} · ${bytes(this.#device.heldBytes)} held`);
        [since, frames] = [now, 0];
      }
    }
  }
}

/**
 * @param {Device} device
 * @param {Model} model
 * @returns {Promise<Simulation>}
 */
export async function createSimulation(device, model) {
  const size = device.isSoftware ? SIZES[model].inSoftware : SIZES[model].onGpu;
  const canvas = find(`${model}-plate`, HTMLCanvasElement);
  canvas.width = size.width * size.pixelsPerCell;
  canvas.height = size.height * size.pixelsPerCell;
  const plate = await Plate.create(device, canvas, model, size.width, size.height, size.steps);
  return new Simulation(device, model, plate, size);
}
