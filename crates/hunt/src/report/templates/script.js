"use strict";
// The pages read without this script. It adds colour, sorting, filtering and a button.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function colour(element) {
  const token = /(?<string>"(?:[^"\\]|\\.)*")|(?<comment>;.*)|(?<id>%\d+)|(?<op>\bOp[A-Z]\w*)/g;
  for (const text of [element, ...element.children].flatMap(parent => [...parent.childNodes])) {
    if (text.nodeType !== Node.TEXT_NODE) continue;
    const pieces = document.createDocumentFragment();
    let end = 0;
    for (const found of text.data.matchAll(token)) {
      const span = document.createElement("span");
      span.className = Object.keys(found.groups).find(name => found.groups[name]);
      span.textContent = found[0];
      if (found.groups.id) span.dataset.id = found[0];
      pieces.append(text.data.slice(end, found.index), span);
      end = found.index + found[0].length;
    }
    pieces.append(text.data.slice(end));
    text.replaceWith(pieces);
  }
}

// Pointing at an id marks its other uses in the same card.
function markUses({ target }) {
  all(".pointed").forEach(span => span.classList.remove("pointed"));
  if (!target.matches(".id")) return;
  all(`[data-id="${target.dataset.id}"]`, target.closest(".card")).forEach(span => span.classList.add("pointed"));
}

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  all("th", table).forEach(other => other.removeAttribute("aria-sort"));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  const rows = all("tbody tr", table).sort((a, b) => sign * order(...[a, b].map(row => row.cells[heading.cellIndex])));
  table.tBodies[0].append(...rows);
}

function filter(table, form) {
  const chosen = new FormData(form);
  const [kinds, target] = [chosen.getAll("kind"), chosen.get("target")];
  const words = chosen.get("text").toLowerCase().split(/\s+/);
  const rows = all("tbody tr", table);
  for (const row of rows) {
    const text = `${row.dataset.id} ${row.textContent}`.toLowerCase();
    row.hidden = (kinds.length > 0 && !kinds.includes(row.dataset.kind))
      || (target !== "" && target !== row.dataset.target)
      || !words.every(word => text.includes(word));
  }
  const shown = rows.filter(row => !row.hidden).length;
  form.querySelector("output").value = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

all(".assembly").forEach(colour);
document.body.addEventListener("mouseover", markUses);

for (const table of all("#findings")) {
  const form = document.getElementById("filters");
  form.hidden = false;
  form.addEventListener("input", () => filter(table, form));
  form.addEventListener("submit", event => event.preventDefault());
  // Going back to the page restores the form after this script has run.
  addEventListener("pageshow", () => setTimeout(filter, 0, table, form));
  all("th", table).forEach(heading => heading.addEventListener("click", () => sortBy(table, heading)));
}

// There is no clipboard on a page that comes over plain HTTP.
for (const button of navigator.clipboard ? all("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = "Copied";
  });
}
