"use strict";
// The page is whole without this script, which adds choosing, finding, zooming and keys.
const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const graph = byId("graph");
const viewport = byId("viewport");
const boxes = all(".box");
const edges = all(".edge");
const boxOf = new Map(boxes.map((box) => [box.dataset.id, box]));
const size = graph.viewBox.baseVal;
const SMALLEST_READABLE = 0.75;
let scale = 1;
let chosen = null;

function zoomTo(wanted) {
  const x = (viewport.scrollLeft + viewport.clientWidth / 2) / scale;
  const y = (viewport.scrollTop + viewport.clientHeight / 2) / scale;
  scale = Math.min(2.5, Math.max(wanted, fitting()));
  graph.setAttribute("width", Math.floor(size.width * scale));
  graph.setAttribute("height", Math.floor(size.height * scale));
  viewport.scrollTo(x * scale - viewport.clientWidth / 2, y * scale - viewport.clientHeight / 2);
}

function fittingWidth() {
  return Math.min(1, (viewport.clientWidth - 16) / size.width);
}

function fitting() {
  const height = parseFloat(getComputedStyle(viewport).maxHeight) || size.height;
  return Math.min(fittingWidth(), height / size.height);
}

function middleOf(box) {
  const { x, y, width, height } = box.querySelector("rect").getBBox();
  return { x: x + width / 2, y: y + height / 2, left: x, right: x + width };
}

// The graph is one stop for Tab, however many boxes it has.
function reveal(box) {
  boxes.forEach((each) => each.setAttribute("tabindex", each === box ? 0 : -1));
  const inner = box.getBoundingClientRect();
  const outer = viewport.getBoundingClientRect();
  if (inner.left < outer.left || inner.right > outer.right - 16 || inner.top < outer.top || inner.bottom > outer.bottom - 16) {
    centre(box);
  }
}

function centre(box) {
  const { x, y } = middleOf(box);
  viewport.scrollTo(x * scale - viewport.clientWidth / 2, y * scale - viewport.clientHeight / 2);
}

function neighbours(id, near, far) {
  return edges.filter((edge) => edge.dataset[near] === id).map((edge) => edge.dataset[far]);
}

function reachable(id, near, far) {
  const found = new Set([id]);
  for (const each of found) neighbours(each, near, far).forEach((next) => found.add(next));
  return found;
}

// Brings out what the chosen box needs and feeds, or else the boxes that were found.
function emphasize() {
  const isChosen = boxOf.has(chosen);
  const sides = isChosen ? [reachable(chosen, "to", "from"), reachable(chosen, "from", "to")] : [];
  const isFinding = byId("find").value.trim() !== "";
  for (const box of boxes) {
    const isNear = box.classList.contains("match") || sides.some((side) => side.has(box.dataset.id));
    box.classList.toggle("far", (isChosen || isFinding) && !isNear);
    box.classList.toggle("chosen", box.dataset.id === chosen);
  }
  for (const edge of edges) {
    const isNear = sides.some((side) => side.has(edge.dataset.from) && side.has(edge.dataset.to));
    edge.classList.toggle("near", isNear);
    edge.classList.toggle("far", (isChosen || isFinding) && !isNear);
  }
}

function choose(id) {
  chosen = id;
  all("article").forEach((panel) => panel.classList.toggle("chosen", panel.id === id));
  emphasize();
  if (boxOf.has(id)) {
    if (scale < SMALLEST_READABLE) zoomTo(1);
    reveal(boxOf.get(id));
  }
  byId(id)?.scrollIntoView({ block: "nearest" });
}

// Left and right follow an arrow; up and down reach every box, also one with no arrows.
function step(box, key) {
  const from = middleOf(box);
  const distance = (other) => Math.abs(middleOf(other).y - from.y) + Math.abs(middleOf(other).x - from.x) / 4;
  const linked = (near, far) => neighbours(box.dataset.id, near, far).map((id) => boxOf.get(id)).filter((other) => other !== box);
  const beyond = (sign) => {
    const others = boxes.filter((other) => sign * (middleOf(other).y - from.y) > 0);
    const inColumn = others.filter((other) => middleOf(other).left < from.right && middleOf(other).right > from.left);
    return inColumn.length ? inColumn : others;
  };
  const beside = (sign) => boxes.filter((other) => sign * (middleOf(other).x - from.x) > 0);
  const orElse = (first, second) => (first.length ? first : second);
  const candidates = {
    ArrowLeft: () => orElse(linked("to", "from"), beside(-1)),
    ArrowRight: () => orElse(linked("from", "to"), beside(1)),
    ArrowUp: () => beyond(-1),
    ArrowDown: () => beyond(1),
  }[key]();
  const next = candidates.sort((one, other) => distance(one) - distance(other))[0] ?? box;
  reveal(next);
  next.focus();
}

function find() {
  const wanted = byId("find").value.trim().toLowerCase();
  const matches = (element) => element.dataset.name.toLowerCase().includes(wanted);
  all("[data-name]:not(.box)").forEach((element) => (element.hidden = !matches(element)));
  boxes.forEach((box) => box.classList.toggle("match", wanted !== "" && matches(box)));
  const found = all(".box.match");
  byId("found").textContent = wanted === "" ? "" : `${found.length} in the graph`;
  emphasize();
  if (found.length) reveal(found[0]);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const id = link?.getAttribute("href").slice(1);
  if (byId(id)?.matches("article")) {
    event.preventDefault();
    choose(link.matches(".box") && id === chosen ? null : id);
    if (!link.matches(".box")) byId(id).focus({ preventScroll: true });
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const box = event.target.closest(".box");
  const match = document.querySelector(".box.match");
  if (event.key === "Escape") {
    choose(null);
    return;
  } else if (event.target.id === "find") {
    if (event.key !== "Enter" || !match) return;
    choose(match.dataset.id);
    match.focus();
  } else if (event.key === "/") {
    byId("find").focus();
  } else if (box && event.key.startsWith("Arrow")) {
    step(box, event.key);
  } else if (box && ["+", "=", "-"].includes(event.key)) {
    zoomTo(scale * (event.key === "-" ? 0.8 : 1.25));
    reveal(box);
  } else {
    return;
  }
  event.preventDefault();
});

viewport.addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.pointerType === "mouse" && event.target !== viewport) {
    viewport.scrollBy(-event.movementX, -event.movementY);
  }
});
byId("find").addEventListener("input", find);
byId("zoom-in").addEventListener("click", () => zoomTo(scale * 1.25));
byId("zoom-out").addEventListener("click", () => zoomTo(scale * 0.8));
byId("zoom-fit").addEventListener("click", () => zoomTo(0));
byId("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});

root.classList.add("js");
// A graph too large to read at a glance opens at its first failure instead of shrinking.
zoomTo([fitting(), fittingWidth(), 0.9].find((each) => each >= SMALLEST_READABLE));
const first = document.querySelector(".box.failed, .box.killed") ?? document.querySelector(".box.node");
if (first) {
  centre(first);
  reveal(first);
}
const linkedPanel = byId(location.hash.slice(1));
if (linkedPanel?.matches("article")) choose(linkedPanel.id);
