"use strict";

// Long lists show a page at a time; a search box filters them.
const redraws = new Map();
for (const list of document.querySelectorAll("[data-page]")) {
  const box = document.querySelector(`[data-filter="${list.id}"]`);
  const more = Object.assign(document.createElement("button"), { className: "more" });
  let limit = Number(list.dataset.page);
  const redraw = () => {
    const query = (box?.value ?? "").toLowerCase();
    let matches = 0;
    for (const item of list.children) {
      item.hidden = !item.textContent.toLowerCase().includes(query) || ++matches > limit;
    }
    more.hidden = matches <= limit;
    more.textContent = `Show more (${(matches - limit).toLocaleString("en")} left)`;
  };
  more.addEventListener("click", () => { limit *= 10; redraw(); });
  box?.addEventListener("input", redraw);
  (list.closest(".scroll") ?? list).after(more);
  redraws.set(list, redraw);
  redraw();
}

function sortKey(cell) {
  const text = (cell.dataset.value ?? cell.textContent).trim();
  if (["", "–", "None"].includes(text)) return null;
  const number = Number(text.replaceAll(",", ""));
  return Number.isNaN(number) ? text : number;
}

const collator = new Intl.Collator("en", { numeric: true });
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  });
  for (const [, row] of keyed) body.append(row);
  redraws.get(body)?.();
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}

for (const title of document.querySelectorAll("section[id] > h2")) {
  const link = { href: `#${title.parentElement.id}`, textContent: title.textContent };
  document.querySelector("nav")?.append(Object.assign(document.createElement("a"), link));
}
