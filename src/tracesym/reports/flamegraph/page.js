// The tree is never built whole: a node splits its stacks among its children only once it is
// wide enough to be drawn. Names reach the page through textContent and fillText alone.

const ROW_HEIGHT = 18;
const NARROWEST = 1;
const FUNCTION = 0, PLACE = 1, LIBRARY = 2;

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const [values, labelRows, stackRows, offsets, sites, entries] = await unpack();
const hasBase = data.labelSets.some((labels) => labels.isBase);

// Each stack's value in the selection, and in the base.
const current = new Float64Array(offsets.length - 1);
const base = new Float64Array(offsets.length - 1);
let root, zoomed;
let boxes = [];
let isMatch = null;

async function unpack() {
  const text = atob(data.columns);
  const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  let position = 0;
  return data.lengths.map((length, index) => {
    const column = new (index ? Uint32Array : Float64Array)(buffer, position, length);
    position += column.byteLength;
    return column;
  });
}

// Selecting

function eachSelectedRow(type, visit) {
  const process = element("process").value, thread = element("thread").value;
  const isChosen = data.labelSets.map(
    (labels) => (!process || labels.process === process) && (!thread || labels.thread === thread));
  labelRows.forEach((set, row) => {
    if (isChosen[set]) visit(row, data.labelSets[set], values[row * data.sampleTypes.length + type]);
  });
}

function select() {
  const dump = element("dump").selectedIndex + 1;
  current.fill(0);
  base.fill(0);
  eachSelectedRow(element("type").selectedIndex, (row, labels, value) => {
    if (labels.dump <= dump) (labels.isBase ? base : current)[stackRows[row]] += value;
  });
  root = zoomed = newNode(null, -1);
  current.forEach((value, stack) => { if (value || base[stack]) addStack(root, stack, -1); });
  drawChart();
  search();
  layOut();
}

function search() {
  const wanted = element("search").value.toLowerCase();
  isMatch = wanted ? data.texts.map((text) => text.toLowerCase().includes(wanted)) : null;
  let matched = 0;
  for (const stack of isMatch ? root.stacks : []) {
    for (let at = offsets[stack]; at < offsets[stack + 1]; at++) {
      if (isMatch[sites[3 * entries[at] + FUNCTION]]) { matched += current[stack]; break; }
    }
  }
  element("status").textContent = `Total ${describe(root)}.`
    + (isMatch ? ` Matches hold ${format(matched)} (${percent(matched, root.value)}).` : "")
    + (hasBase ? " Red grew and blue shrank; a box is as wide as both sides together." : "");
}

// The tree

function newNode(parent, name) {
  const depth = parent ? parent.depth + 1 : 0;
  return { parent, name, depth, stacks: [], value: 0, base: 0, size: 0, site: -1, heaviest: 0 };
}

function addStack(node, stack, site) {
  const size = Math.abs(current[stack]) + Math.abs(base[stack]);
  node.stacks.push(stack);
  node.value += current[stack];
  node.base += base[stack];
  node.size += size;
  if (size > node.heaviest) { node.heaviest = size; node.site = site; }
}

function childrenOf(node) {
  if (node.children) return node.children;
  const isTopDown = element("view").selectedIndex === 0;
  const byName = new Map();
  for (const stack of node.stacks) {
    const start = offsets[stack], end = offsets[stack + 1];
    if (node.depth >= end - start) continue;
    const site = entries[isTopDown ? end - 1 - node.depth : start + node.depth];
    const name = sites[3 * site + FUNCTION];
    let child = byName.get(name);
    if (!child) byName.set(name, child = newNode(node, name));
    addStack(child, stack, site);
  }
  if (node.parent) node.stacks = null;
  return node.children = [...byName.values()].sort((a, b) => b.size - a.size || a.name - b.name);
}

function layOut() {
  const width = element("scroller").clientWidth;
  boxes = [];
  for (let node = zoomed.parent; node; node = node.parent) boxes[node.depth] = [{ node, x: 0, width }];
  for (let level = [{ node: zoomed, x: 0, width }]; level.length;) {
    boxes.push(level);
    level = level.flatMap((box) => {
      let x = box.x;
      return childrenOf(box.node).flatMap((node) => {
        const child = { node, x, width: width * node.size / zoomed.size };
        x += child.width;
        return child.width >= NARROWEST ? [child] : [];
      });
    });
  }
  element("extent").style.height = `${boxes.length * ROW_HEIGHT}px`;
  draw();
}

// Drawing

function blank(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function draw() {
  const { clientWidth, clientHeight, scrollTop } = element("scroller");
  const context = blank(element("graph"), clientWidth, Math.min(clientHeight, boxes.length * ROW_HEIGHT));
  context.font = "12px ui-monospace, Menlo, Consolas, monospace";
  const letterWidth = context.measureText("m").width;
  const first = Math.floor(scrollTop / ROW_HEIGHT);
  for (const { node, x, width } of boxes.slice(first, first + clientHeight / ROW_HEIGHT + 2).flat()) {
    const y = node.depth * ROW_HEIGHT - scrollTop;
    context.globalAlpha = node.depth < zoomed.depth ? 0.5 : 1;
    context.fillStyle = colourOf(node);
    context.fillRect(x, y, Math.max(width - 1, 0.6), ROW_HEIGHT - 1);
    const room = Math.floor((width - 7) / letterWidth), name = nameOf(node);
    context.fillStyle = "#111";
    if (room > 2) context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 3, y + 13);
  }
}

function colourOf(node) {
  if (isMatch?.[node.name]) return "#e879f9";
  if (hasBase || node.value < 0) {
    const change = (node.value - node.base) / (node.size || 1);
    return `hsl(${change > 0 ? 4 : 216} ${change ? 85 : 0}% ${90 - 30 * Math.sqrt(Math.abs(change))}%)`;
  }
  if (!node.parent) return "#d4d4d4";
  const hue = [34, 95, 14, 190, 52, 150][sites[3 * node.site + LIBRARY] % 6];
  return `hsl(${hue} ${isMatch ? 25 : 75}% ${68 + node.name * 5 % 13}%)`;
}

function drawChart() {
  const seconds = data.dumpSeconds;
  if (seconds.length < 2) return;
  const type = data.sampleTypes.length - 1;
  const levels = seconds.map(() => 0);
  eachSelectedRow(type, (_, labels, value) => { levels[labels.dump - 1] += value; });
  levels.forEach((_, index) => { levels[index] += levels[index - 1] ?? 0; });
  const highest = Math.max(...levels), context = blank(element("chart"), 220, 56);
  levels.forEach((level, index) => {
    const step = 220 / levels.length, height = Math.max(1, 56 * level / (highest || 1));
    context.fillStyle = index === element("dump").selectedIndex ? "#ea580c" : "#cbd5e1";
    context.fillRect(index * step, 56 - height, step > 3 ? step - 1 : step, height);
  });
  element("caption").textContent = `${data.sampleTypes[type].name} by dump, up to ${format(highest, type)}`;
  element("timeline").hidden = false;
}

// Words

function nameOf(node) {
  return node.parent ? data.texts[node.name] : "all";
}

function format(value, type = element("type").selectedIndex) {
  const { unit } = data.sampleTypes[type];
  const scale = { bytes: [1024, "B", "KB", "MB", "GB", "TB"], nanoseconds: [1000, "ns", "µs", "ms", "s"] }[unit];
  if (!Array.isArray(scale)) return value.toLocaleString("en") + (unit === "count" ? "" : ` ${unit}`);
  let [step, ...units] = scale;
  for (; Math.abs(value) >= step && units.length > 1; units.shift()) value /= step;
  return `${Number(value.toPrecision(4))} ${units[0]}`;
}

function percent(part, whole) {
  return `${(100 * part / (whole || 1)).toFixed(1)}%`;
}

function describe(node) {
  const change = node.value - node.base;
  if (hasBase) return `${format(node.value)}, was ${format(node.base)} (${change > 0 ? "+" : ""}${format(change)})`;
  return format(node.value) + (node.parent ? ` (${percent(node.value, root.value)})` : "");
}

// Events

function nodeAt({ offsetX, offsetY }) {
  const level = boxes[Math.floor((offsetY + element("scroller").scrollTop) / ROW_HEIGHT)];
  return level?.find((box) => box.x <= offsetX && offsetX < box.x + box.width)?.node;
}

function showTip(event) {
  const node = nodeAt(event), tip = element("tip");
  tip.hidden = !node;
  if (!node) return;
  const details = node.parent ? [PLACE, LIBRARY].map((part) => data.texts[sites[3 * node.site + part]]) : [];
  tip.textContent = [nameOf(node), ...details, describe(node)].filter(Boolean).join("\n");
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - 580))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight))}px`;
}

function zoom(node) {
  zoomed = node ?? zoomed;
  layOut();
}

function offer(id, names, chosen = 0) {
  element(id).append(...names.map((name) => new Option(name || "all", name)));
  element(id).selectedIndex = chosen;
  element(id).parentElement.hidden = names.filter(Boolean).length < 2;
}

document.title = element("title").textContent = data.title;
element("comments").textContent = data.comments.join("\n");
offer("type", data.sampleTypes.map((type) => type.name), data.defaultType);
for (const key of ["process", "thread"]) {
  offer(key, [...new Set(["", ...data.labelSets.map((labels) => labels[key]).sort()])]);
}
offer("dump", data.dumpSeconds.map((at, index) => `${index + 1}, at ${at.toFixed(1)} s`), data.dumpSeconds.length - 1);
for (const id of ["type", "process", "thread", "dump", "view"]) element(id).onchange = select;
element("controls").onsubmit = (event) => event.preventDefault();
element("search").oninput = () => { search(); draw(); };
element("reset").onclick = () => zoom(root);
element("scroller").onscroll = draw;
element("graph").onclick = (event) => zoom(nodeAt(event));
element("graph").onmousemove = showTip;
element("graph").onmouseleave = () => { element("tip").hidden = true; };
element("chart").onclick = ({ offsetX }) => {
  element("dump").selectedIndex = Math.floor(offsetX / 221 * data.dumpSeconds.length);
  select();
};
addEventListener("keydown", (event) => { if (event.key === "Escape") zoom(root); });
addEventListener("resize", layOut);
select();
