// Zoom and search for the flame graph that flame_graph.cpp draws. Without this it is still a picture.
"use strict";
(() => {
  const margin = 10;
  const span = 1180;
  const letterWidth = 6.7;
  const slack = 1e-6; // positions are rounded

  const picture = /** @type {HTMLElement} */ (document.getElementById("flame"));
  const status = /** @type {Element} */ (document.getElementById("status"));
  const boxes = [...picture.querySelectorAll(".frame")].map((group) => ({
    group,
    index: Number(group.getAttribute("data-index")),
    start: Number(group.getAttribute("data-start")),
    width: Number(group.getAttribute("data-width")),
    depth: Number(group.getAttribute("data-depth")),
    name: group.getAttribute("data-name") ?? "",
    tooltip: group.firstElementChild?.textContent ?? "",
  }));
  const guide = `${status.textContent} Click to zoom; Escape goes back.`;
  let resting = guide;

  /**
   * Cuts the middle out of a name that is too long, as prof does.
   * @param {string} name
   * @param {number} room
   */
  function fitted(name, room) {
    const letters = [...name];
    if (letters.length <= room) return name;
    if (room < 3) return "";
    const head = Math.floor(((room - 1) * 2) / 5);
    return `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - room).join("")}`;
  }

  /**
   * For the status line. Only the name gives way, so that the figures after it stay whole.
   * @param {string} tooltip
   */
  function fittedTooltip(tooltip) {
    const nameEnd = tooltip.search(/: \d+\.\d+ /);
    const figures = tooltip.slice(nameEnd);
    return fitted(tooltip.slice(0, nameEnd), Math.floor(span / letterWidth) - figures.length) + figures;
  }

  /** @param {(typeof boxes)[number]} focus */
  function zoom(focus) {
    for (const box of boxes) {
      const start = Math.max(box.start, focus.start);
      const end = Math.min(box.start + box.width, focus.start + focus.width);
      box.group.classList.toggle("hidden", end - start < slack);
      box.group.classList.toggle("outer", box.depth < focus.depth);
      if (end - start < slack) continue;
      const x = margin + ((start - focus.start) / focus.width) * span;
      const width = ((end - start) / focus.width) * span;
      const [, rectangle, label] = box.group.children;
      rectangle.setAttribute("x", String(x));
      rectangle.setAttribute("width", String(width));
      label.setAttribute("x", String(x + 3));
      label.textContent = fitted(box.name, Math.floor((width - 6) / letterWidth));
    }
  }

  /** Reads the whole tree, drawn or not, which search_data() in flame_graph.cpp describes. */
  function readTree() {
    /** @type {(name: string, separator?: string) => string[][]} */
    const columns = (name, separator = ",") =>
      [...picture.querySelectorAll(`metadata.${name}`)].map((column) => (column.textContent ?? "").split(separator));
    const parents = columns("parents")[0].map((distance, index) => index - Number(distance));
    const times = columns("times").map((column) => {
      const values = new Float64Array(column.length);
      column.forEach((text, index) => (values[index] = text === "" ? values[parents[index]] : Number(text)));
      return values;
    });
    const names = columns("names", "\n")[0].map((name) => name.toLowerCase());
    return { parents, times, names, labels: columns("labels")[0].map(Number) };
  }
  /** @type {ReturnType<typeof readTree> | undefined} */
  let tree;

  /**
   * An ellipsis, as in a label that was cut, stands for any text.
   * @param {string} name
   * @param {string[]} pieces
   */
  function hasInOrder(name, pieces) {
    let from = 0;
    return pieces.every((piece) => {
      const at = name.indexOf(piece, from);
      from = at + piece.length;
      return at >= 0;
    });
  }

  /**
   * @param {number[]} found The time under the matches: one sum or, in a diff, those before and after.
   * @param {number} whole
   */
  function foundText(found, whole) {
    const { timeName, unit, decimals, unsearched } = picture.dataset;
    const amounts = found.map((time) => `${unsearched === "0" ? "" : "at least "}${time.toFixed(Number(decimals))} ${unit}`);
    if (found.length > 1) return `Found in ${amounts[0]}${unit === timeName ? "" : ` of ${timeName}`} before, and ${amounts[1]} after.`;
    const percent = (100 * found[0]) / whole;
    const digits = percent < 0.1 ? percent.toPrecision(1) : percent.toFixed(1);
    return `Found in ${digits}% of the ${timeName} (${amounts[0]}).`;
  }

  /** @param {string} text */
  function search(text) {
    for (const box of boxes) box.group.classList.remove("found", "holds");
    if (text === "") return guide;
    const { parents, times, names, labels } = (tree ??= readTree());
    const pieces = text.toLowerCase().split("…");
    const isMatch = names.map((name) => hasInOrder(name, pieces));

    // Of each frame: its own element or else its nearest drawn caller's, and whether it is in a match.
    /** @type {Element[]} */
    const groups = new Array(parents.length);
    for (const box of boxes) groups[box.index] = box.group;
    const isInMatch = new Uint8Array(parents.length);
    const found = times.map(() => 0);
    let hasUndrawn = false;
    for (let index = 1; index < parents.length; ++index) {
      const parent = parents[index];
      const isDrawn = groups[index] !== undefined;
      groups[index] ??= groups[parent];
      isInMatch[index] = isInMatch[parent];
      if (!isMatch[labels[index]]) continue;
      if (isDrawn) groups[index].classList.add("found");
      if (isInMatch[parent]) continue; // a match inside a match counts once
      isInMatch[index] = 1;
      times.forEach((column, side) => (found[side] += column[index]));
      if (!isDrawn) groups[index].classList.add("holds");
      hasUndrawn ||= !isDrawn;
    }

    const sentences = [isInMatch.includes(1) ? foundText(found, times[0][0]) : "No name matches."];
    if (hasUndrawn) sentences.push("Outlined frames call matches that are not drawn.");
    const { unsearched } = picture.dataset;
    if (unsearched !== "0") sentences.push(`The narrowest ${unsearched} frames were not searched.`);
    return sentences.join(" ");
  }

  const zooms = [boxes[0]];
  for (const box of boxes) {
    box.group.addEventListener("click", () => {
      if (zooms.at(-1) !== box) zooms.push(box);
      zoom(box);
    });
    box.group.addEventListener("mouseenter", () => (status.textContent = fittedTooltip(box.tooltip)));
    box.group.addEventListener("mouseleave", () => (status.textContent = resting));
  }

  // It fills the window's width and scrolls, but never shrinks to where its text cannot be read.
  picture.style.cssText = "width:100%;min-width:1000px;height:auto";

  const holder = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");
  for (const [name, value] of Object.entries({ x: 1010, y: 4, width: 184, height: 24 })) {
    holder.setAttribute(name, String(value));
  }
  const input = /** @type {HTMLInputElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "input"));
  Object.assign(input, { type: "search", placeholder: "Search", ariaLabel: "Search" });
  input.style.cssText = "display:block;width:180px;box-sizing:border-box;font:12px sans-serif";
  input.addEventListener("input", () => (status.textContent = resting = search(input.value.trim())));
  holder.append(input);
  picture.append(holder);

  document.addEventListener("keydown", (event) => {
    const clearsSearch = event.target === input && input.value !== "";
    if (event.key !== "Escape" || clearsSearch || zooms.length === 1) return;
    zooms.pop();
    zoom(zooms[zooms.length - 1]);
  });
  status.textContent = resting;
})();
