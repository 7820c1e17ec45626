import init, { square } from "./pkg/app.js";

// Not awaited here: a message that arrives before the handler is set is lost.
const loaded = init();

onmessage = async ({ data }) => {
  await loaded;
  postMessage(await square(2, data));
};
