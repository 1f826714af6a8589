const byId = id => document.getElementById(id);
const all = selector => Array.from(document.querySelectorAll(selector));

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function press(buttons, chosen) {
  for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
}

for (const tab of all("nav button")) {
  tab.onclick = () => {
    press(all("nav button"), tab);
    for (const view of all("main")) view.hidden = view.id !== tab.dataset.view;
  };
}

// The text, with the links or relations that are chosen.

const pieces = Array.from(byId("text").children);
const SIDES = ["first", "second"];
const choices = [];
for (const [label, entries] of JSON.parse(byId("items").textContent)) {
  const group = add(byId("choice"), "optgroup", { label });
  for (const [name, items] of entries) choices.push({ name, items, option: add(group, "option") });
}
byId("choice").selectedIndex = Math.max(choices.findIndex(choice => choice.items.length), 0);

const isShown = confidence => confidence === null || confidence >= byId("least").value / 100;
const strength = item => 0.35 + 0.65 * (item.confidence ?? 1);

function light(items) {
  const tints = new Array(pieces.length), signals = new Array(pieces.length);
  const size = item => item.sides.reduce((sum, side) => sum + side.pieces[1] - side.pieces[0], 0);
  const largestFirst = [...items].sort((a, b) => size(b) - size(a));
  // A side is pale but for its head EDU, and a small link shows on top of a large one.
  for (const [part, share] of [["pieces", 0.18], ["head", 0.55]]) {
    for (const item of largestFirst) {
      item.sides.forEach((side, n) => tints.fill([SIDES[n], share * strength(item)], ...side[part]));
    }
  }
  for (const range of items.flatMap(item => item.signals)) signals.fill(true, ...range);
  pieces.forEach((piece, n) => {
    piece.className = tints[n]?.[0] ?? "";
    piece.style.setProperty("--strength", tints[n]?.[1] ?? "");
    piece.classList.toggle("signal", Boolean(signals[n]));
  });
}

function list(item, items) {
  const button = add(byId("found"), "button");
  button.style.opacity = 0.3 + 0.7 * strength(item);
  item.sides.forEach((side, n) => {
    add(button, "b", { className: SIDES[n], textContent: side.role });
    add(button, "span", { dir: "auto", textContent: side.text });
  });
  const sure = item.confidence === null ? "" : `, ${Math.round(100 * item.confidence)}%`;
  add(button, "small", { textContent: item.relation + sure });
  button.onclick = () => {
    const wasAlone = button.getAttribute("aria-pressed") === "true";
    press(all("#found button"), wasAlone ? null : button);
    light(wasAlone ? items : [item]);
    pieces[Math.min(...item.sides.map(side => side.head[0]))].scrollIntoView({ block: "nearest" });
  };
}

function choose() {
  const shown = choice => choice.items.filter(item => isShown(item.confidence));
  for (const choice of choices) choice.option.text = `${choice.name} (${shown(choice).length})`;
  const items = shown(choices[byId("choice").selectedIndex]);
  byId("found").replaceChildren();
  for (const item of items) list(item, items);
  light(items);
}

const rated = all("[data-confidence]");
byId("slider").hidden = !rated.length;
byId("choice").onchange = choose;
byId("least").oninput = () => {
  document.querySelector("output").value = `${byId("least").value}%`;
  for (const mark of rated) mark.classList.toggle("unsure", !isShown(+mark.dataset.confidence));
  choose();
};
choose();

// The diagram. One folded unit of each panel can be open, as the panel below it.

function close(box) {
  while (box) {
    const panel = byId(`panel-${box.dataset.opens}`);
    box.setAttribute("aria-expanded", false);
    panel.hidden = true;
    box = panel.querySelector('[aria-expanded="true"]');
  }
}

function toggle(event) {
  const box = event.target.closest(".folded");
  if (!box || (event.key && !["Enter", " "].includes(event.key))) return;
  event.preventDefault();
  const open = box.closest(".panel").querySelector('[aria-expanded="true"]');
  close(open);
  if (open === box) return;
  const panel = byId(`panel-${box.dataset.opens}`);
  box.setAttribute("aria-expanded", true);
  panel.hidden = false;
  panel.scrollIntoView({ block: "nearest" });
}

byId("diagram").onclick = byId("diagram").onkeydown = toggle;

// The outline.

const depths = new Map([[byId("tree"), 0]]);
const nodes = all("#tree details");
for (const node of nodes) depths.set(node, depths.get(node.parentElement) + 1);
for (const button of all("[data-levels]")) {
  button.onclick = () => {
    for (const node of nodes) node.open = depths.get(node) <= Number(button.dataset.levels);
  };
}

function read(event) {
  const row = event.target.closest("summary, .edu");
  if (!row) return;
  const texts = row.closest("details, .edu").querySelectorAll(".text");
  document.querySelector("footer").textContent = Array.from(texts, t => t.textContent).join(" ");
}

byId("tree").addEventListener("mouseover", read);
byId("tree").addEventListener("focusin", read);
