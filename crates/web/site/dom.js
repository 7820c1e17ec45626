// The page's elements and wording. Text goes in as text: nothing here parses HTML.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/**
 * Shows `text` in an element, or hides the element if there is none.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  Object.assign(find(id, HTMLElement), { textContent: text, hidden: text === "" });
}

/**
 * Enables a button, and makes it run `action`, one run at a time.
 * @param {string} id
 * @param {() => Promise<void>} action
 * @returns {() => Promise<void>} What a click does.
 */
export function bindButton(id, action) {
  const button = find(id, HTMLButtonElement);
  const run = async () => {
    if (button.disabled) return;
    button.disabled = true;
    try {
      await action();
    } finally {
      button.disabled = false;
    }
  };
  button.addEventListener("click", run);
  button.disabled = false;
  return run;
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {number} value
 * @returns {string}
 */
export function rounded(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/**
 * @param {number} count
 * @returns {string}
 */
export function bytes(count) {
  const units = ["bytes", "KiB", "MiB", "GiB"];
  const power = units.findLastIndex((_, power) => power === 0 || count >= 1000 * 1024 ** (power - 1));
  return `${rounded(count / 1024 ** power)} ${units[power]}`;
}

/** @returns {Promise<number>} */
export function nextFrame() {
  return new Promise(requestAnimationFrame);
}

/** @returns {boolean} */
export function prefersReducedMotion() {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/**
 * Calls `tell` whenever an element comes into view or leaves it.
 * @param {Element} element
 * @param {(inView: boolean) => void} tell
 */
export function watchView(element, tell) {
  new IntersectionObserver((changes) => tell(changes[changes.length - 1].isIntersecting)).observe(element);
}
