// The live spectrum: a made-up tone or the microphone, through a real FFT for each frame.

import { bindButton, find, messageOf, nextFrame, prefersReducedMotion, say, watchView } from "./dom.js";
import { prepareSpectrum, spectrum } from "./pkg/lanework.js";

/** @typedef {{ rate: number, fill: (samples: Float32Array<ArrayBuffer>) => void, close: () => void }} Source */

const SAMPLES = 2048;
const [WIDTH, HEIGHT] = [SAMPLES / 2, 256];
/** From the top of the canvas to its bottom. */
const DECIBELS = 100;

/**
 * A square wave's first harmonics at the slider's pitch, with a little noise.
 * @returns {Source}
 */
function tone() {
  const [rate, pitch] = [48000, find("pitch", HTMLInputElement)];
  /** @type {Source["fill"]} */
  const fill = (samples) => {
    const step = (2 * Math.PI * pitch.valueAsNumber) / rate;
    for (let n = 0; n < samples.length; n++) {
      samples[n] = [1, 3, 5, 7].reduce((sum, k) => sum + Math.sin(k * step * n) / (2 * k), (Math.random() - 0.5) / 100);
    }
  };
  return { rate, fill, close() {} };
}

/** @returns {Promise<Source>} */
async function microphone() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const context = new AudioContext();
  // It only keeps the latest samples here.
  const recent = new AnalyserNode(context, { fftSize: SAMPLES });
  context.createMediaStreamSource(stream).connect(recent);
  const close = () => {
    for (const track of stream.getTracks()) track.stop();
    context.close();
  };
  return { rate: context.sampleRate, fill: (samples) => recent.getFloatTimeDomainData(samples), close };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Float32Array} levels
 */
function draw(canvas, levels) {
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.clearRect(0, 0, WIDTH, HEIGHT);
  pen.fillStyle = getComputedStyle(canvas).getPropertyValue("--accent");
  levels.forEach((level, bin) => pen.fillRect(bin, (-level / DECIBELS) * HEIGHT, 1, HEIGHT));
}

/**
 * Shows a new spectrum in each frame while it is in view. With reduced motion the tone is drawn only when it changes.
 * @param {import("./pkg/lanework.js").Device} device
 * @param {{ suspended: boolean }} others While it is suspended, this too leaves the GPU alone.
 * @returns {Promise<never>}
 */
export async function runSpectrum(device, others) {
  const canvas = Object.assign(find("levels", HTMLCanvasElement), { width: WIDTH, height: HEIGHT });
  const [pitch, samples] = [find("pitch", HTMLInputElement), new Float32Array(SAMPLES)];
  let [source, inView, stale] = [tone(), false, true];
  const isStill = prefersReducedMotion();
  watchView(canvas, (isInView) => (inView = isInView));
  pitch.addEventListener("input", () => (stale = true));

  await prepareSpectrum(device, SAMPLES);
  bindButton("listen", async () => {
    try {
      const next = pitch.disabled ? tone() : await microphone();
      source.close();
      [source, stale, pitch.disabled] = [next, true, !pitch.disabled];
      say("listen", pitch.disabled ? "Use the tone" : "Use the microphone");
      say("spectrum-error", "");
    } catch (error) {
      say("spectrum-error", `No microphone: ${messageOf(error)}`);
    }
  });

  for (;;) {
    await nextFrame();
    if (!inView || others.suspended || (isStill && !stale && !pitch.disabled)) continue;
    stale = false;
    source.fill(samples);
    const levels = await spectrum(device, samples);
    draw(canvas, levels);
    const peak = Math.round((levels.indexOf(Math.max(...levels)) * source.rate) / SAMPLES);
    say("spectrum-status", `0 to ${source.rate / 2000} kHz · peak at ${peak} Hz`);
  }
}
