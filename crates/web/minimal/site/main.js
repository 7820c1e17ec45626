import init, { square } from "./pkg/app.js";

const [onMain, inWorker] = document.querySelectorAll("output");

await init();
onMain.value = (await square(2, new Float32Array([0, 1, 2, 3]))).join(" ");

const worker = new Worker("worker.js", { type: "module" });
worker.addEventListener("message", ({ data }) => (inWorker.value = data.join(" ")));
worker.postMessage(new Float32Array([0, 1, 2, 3]));
