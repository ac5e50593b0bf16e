// Zoom and search for the flame graph that svg.cpp draws. Without this it is still a picture.
"use strict";
(() => {
  const margin = 10;
  const span = 1180;
  const letterWidth = 6.7;
  const slack = 1e-6; // positions are rounded

  const status = /** @type {Element} */ (document.getElementById("status"));
  const frames = [...document.querySelectorAll(".frame")].map((group) => ({
    group,
    start: Number(group.getAttribute("data-start")),
    width: Number(group.getAttribute("data-width")),
    depth: Number(group.getAttribute("data-depth")),
    name: group.getAttribute("data-name") ?? "",
    figures: group.firstElementChild?.textContent ?? "",
  }));
  let resting = `${status.textContent} Click to zoom; Escape goes back.`;

  /** @param {(typeof frames)[number]} focus */
  function zoom(focus) {
    for (const frame of frames) {
      const start = Math.max(frame.start, focus.start);
      const end = Math.min(frame.start + frame.width, focus.start + focus.width);
      frame.group.classList.toggle("hidden", end - start < slack);
      frame.group.classList.toggle("outer", frame.depth < focus.depth);
      if (end - start < slack) continue;
      const x = margin + ((start - focus.start) / focus.width) * span;
      const width = ((end - start) / focus.width) * span;
      const [, box, label] = frame.group.children;
      const room = Math.floor((width - 6) / letterWidth);
      box.setAttribute("x", String(x));
      box.setAttribute("width", String(width));
      label.setAttribute("x", String(x + 3));
      label.textContent = room < 3 ? "" : frame.name.length <= room ? frame.name : `${frame.name.slice(0, room - 1)}…`;
    }
  }

  /** @param {string} text */
  function search(text) {
    const found = frames.filter((frame) => text !== "" && frame.name.toLowerCase().includes(text.toLowerCase()));
    for (const frame of frames) frame.group.classList.remove("found");
    let share = 0;
    let reach = 0; // a match inside a match counts once
    for (const frame of found.sort((left, right) => left.start - right.start)) {
      frame.group.classList.add("found");
      share += Math.max(0, frame.start + frame.width - Math.max(reach, frame.start));
      reach = Math.max(reach, frame.start + frame.width);
    }
    resting = text === "" ? "Click to zoom; Escape goes back." : `Found in ${(100 * share).toFixed(1)}% of the time.`;
    status.textContent = resting;
  }

  for (const frame of frames) {
    frame.group.addEventListener("click", () => zoom(frame));
    frame.group.addEventListener("mouseenter", () => (status.textContent = frame.figures));
    frame.group.addEventListener("mouseleave", () => (status.textContent = resting));
  }

  // It fills the window's width and scrolls, but never shrinks to where its text cannot be read.
  document.documentElement.style.cssText = "width:100%;min-width:1000px;height:auto";

  const holder = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");
  for (const [name, value] of Object.entries({ x: 1010, y: 6, width: 184, height: 26 })) {
    holder.setAttribute(name, String(value));
  }
  const input = /** @type {HTMLInputElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "input"));
  Object.assign(input, { type: "search", placeholder: "Search", ariaLabel: "Search" });
  input.style.cssText = "width:180px;box-sizing:border-box;font:12px sans-serif";
  input.addEventListener("input", () => search(input.value));
  holder.append(input);
  document.documentElement.append(holder);
  document.addEventListener("keydown", (event) => event.key === "Escape" && zoom(frames[0]));
  status.textContent = resting;
})();
