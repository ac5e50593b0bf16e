// The small pieces that the views are made of. Names reach the page only as text nodes.
"use strict";

/**
 * What a view is given. `folds` has which rows of each tree are open: see tree_views.js.
 * @typedef {{recording: Recording, query: Query, search: Search, state: State, folds: Map<string, Fold>,
 *   change: (changes: Partial<State>) => void}} Context
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces a container's contents. If the focus was inside, it goes to the new element with the same `data-key`, or else
 * to the first Tab stop.
 * @param {HTMLElement} container
 * @param {Node[]} contents
 */
function replaceKeepingFocus(container, contents) {
  const focused = document.activeElement;
  const hadFocus = focused instanceof HTMLElement && container.contains(focused);
  container.replaceChildren(...contents);
  if (!hadFocus) return;
  const key = CSS.escape(focused.dataset.key ?? "");
  const heir = container.querySelector(`[data-key="${key}"]`) ?? container.querySelector("[tabindex='0']");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {number} nanoseconds */
function seconds(nanoseconds) {
  return (nanoseconds / 1e9).toFixed(3);
}

/**
 * A sum of weights, as "1.234" or "30,000".
 * @param {Recording} recording
 * @param {number} weight
 */
function amount({ event }, weight) {
  return event ? weight.toLocaleString("en-US") : seconds(weight);
}

/**
 * The same with its unit.
 * @param {Recording} recording
 * @param {number} weight
 */
function amountText(recording, weight) {
  return `${amount(recording, weight)} ${recording.event || "s"}`;
}

/**
 * @param {Context} context
 * @param {number} nanoseconds
 */
function percent({ query }, nanoseconds) {
  return `${((100 * nanoseconds) / (query.root.total || 1)).toFixed(1)}%`;
}

/**
 * "1 sample", "2 samples".
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * What the measured time is called in a sentence.
 * @param {Query} query
 */
function timeName({ recording, time }) {
  if (recording.event) return recording.event;
  return recording.time || recording.hasWaiting ? `${time} time` : "time";
}

/**
 * @param {Context} context
 * @param {number} func
 */
function describe({ recording }, func) {
  const standIn = func === allCalls ? "all" : cutCallersLabel;
  const { name, label, module, isUnnamed } = recording.functions[func] ?? { name: standIn, label: standIn, module: -1 };
  const owner = recording.modules[module] ?? { name: "", colour: "#d5d8dc" };
  const advice = owner.advice ? ` ${capitalised(owner.advice)}.` : "";
  const whyUnnamed = isUnnamed ? `No name: ${owner.whyUnnamed}.${advice}` : "";
  return { name, label, module: owner.name, colour: owner.colour, whyUnnamed };
}

/**
 * Whether that function has details to show, as the stand-ins do not.
 * @param {Recording} recording
 * @param {number} func
 */
function isSelectable(recording, func) {
  return func in recording.functions && !recording.functions[func].isStandIn;
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/**
 * @param {string} colour
 * @param {string} meaning
 */
function legendKey(colour, meaning) {
  return element("span", {}, swatch(colour), meaning);
}

/**
 * A button that reads as part of a sentence.
 * @param {string} text
 * @param {() => void} onclick
 */
function linkButton(text, onclick) {
  return element("button", { className: "link", onclick }, text);
}

/** @param {Context} context */
function searchSummary(context) {
  return `Found in ${percent(context, context.search.total)} of the ${timeName(context.query)}.`;
}

/**
 * Such keys are the browser's: Alt and the left arrow is Back.
 * @param {KeyboardEvent} event
 */
function hasModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey;
}
