const REACH = 24; // pixels from a mark within which it is named
const MOST_NAMED = 4;
const MOST_UNFOLDED = 500; // a browser takes seconds to lay out thousands of rows

const tip = document.getElementById("tip");
const ring = document.getElementById("ring");

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// Names the nearest mark, and any that it hides.
function point(event) {
  const image = event.target;
  tip.hidden = ring.hidden = true;
  if (!image.matches("img[data-marks]")) return;
  image.marks ??= JSON.parse(image.dataset.marks);
  const box = image.getBoundingClientRect();
  const near = image.marks
    .map(([x, y, ...words]) => ({ x: box.left + x * box.width, y: box.top + y * box.height, words }))
    .map((mark) => ({ ...mark, away: Math.hypot(mark.x - event.clientX, mark.y - event.clientY) }))
    .filter((mark) => mark.away < REACH)
    .sort((a, b) => a.away - b.away);
  if (!near.length) return;
  const { x, y } = near[0];
  const named = near.filter((mark) => Math.hypot(mark.x - x, mark.y - y) < 3);
  tip.replaceChildren();
  for (const [row, value, label] of named.slice(0, MOST_NAMED).map((mark) => mark.words)) {
    tip.append(element("code", row), label && element("span", label), element("b", value));
  }
  if (named.length > MOST_NAMED) tip.append(`and ${named.length - MOST_NAMED} more`);
  tip.hidden = ring.hidden = false;
  ring.style.translate = `${x}px ${y}px`;
  const left = Math.max(4, Math.min(x + 12, document.documentElement.clientWidth - tip.offsetWidth - 4));
  const above = y - tip.offsetHeight - 12;
  tip.style.translate = `${left}px ${above < 0 ? y + 12 : above}px`;
}
document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.addEventListener("scroll", () => (tip.hidden = ring.hidden = true));

const folds = [...document.querySelectorAll("#rows > details")].map((details) => ({
  details,
  wasOpen: details.open,
  bodies: [...details.querySelector("table").tBodies],
}));

// A heading sorts upwards, then downwards, then back to the file's order. Rows without a figure go last.
const alphabet = new Intl.Collator("en", { numeric: true });
function sort(heading, bodies) {
  const state = heading.getAttribute("aria-sort");
  const sign = { ascending: -1, descending: 0 }[state] ?? 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  if (sign) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const column = heading.cellIndex;
  const isText = ["Row", "Limit", "Method"].includes(heading.textContent);
  const keyed = bodies.map((body) => {
    const cell = body.rows[0].cells[column];
    return { body, key: isText ? cell?.textContent : cell?.dataset.order };
  });
  const compare = isText ? alphabet.compare : (a, b) => a - b;
  if (sign) keyed.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
  const table = heading.closest("table");
  table.replaceChildren(table.tHead);
  for (const { body } of keyed) table.append(body);
}
for (const { details, bodies } of folds) {
  for (const heading of details.querySelector("tr").cells) heading.onclick = () => sort(heading, bodies);
}

const filter = document.getElementById("filter");
filter.hidden = false;
filter.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  let matches = 0;
  for (const { details, bodies } of folds) {
    for (const body of bodies) {
      body.words ??= [...body.rows[0].cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      body.hidden = !words.every((word) => body.words.includes(word));
      matches += !body.hidden;
    }
    details.hidden = bodies.every((body) => body.hidden);
  }
  for (const fold of folds) fold.details.open = words.length ? matches <= MOST_UNFOLDED : fold.wasOpen;
  document.getElementById("matches").textContent = words.length ? `Matching rows: ${matches}` : "";
});
