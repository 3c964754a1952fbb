"use strict";

// Names reach the page only through textContent, so they stay text.
function append(parent, tag, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

for (const section of document.querySelectorAll("section")) {
  const title = section.querySelector("h2").textContent;
  append(document.querySelector("nav"), "a", title).href = "#" + section.id;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!("value" in a.dataset)) return direction * a.textContent.localeCompare(b.textContent);
    const [x, y] = [a, b].map((cell) => Number(cell.dataset.value));
    return isNaN(x) - isNaN(y) || direction * (x - y); // Missing values go last either way.
  });
  body.append(...rows);
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

if (document.getElementById("matrices")) {
  const matrices = JSON.parse(document.getElementById("matrices").textContent);
  const [classifier, problem, table] = ["classifier", "problem", "matrix"].map((id) =>
    document.getElementById(id),
  );
  const show = () => {
    const { classes, counts } =
      matrices[classifier.selectedIndex * problem.length + problem.selectedIndex];
    table.replaceChildren();
    const top = table.insertRow();
    for (const name of ["", ...classes]) append(top, "th", name);
    counts.forEach((values, position) => {
      const row = table.insertRow();
      const total = values.reduce((sum, value) => sum + value, 0) || 1;
      append(row, "th", classes[position]);
      for (const value of values) {
        const cell = append(row, "td", value || "");
        cell.style.background = `rgb(0 114 178 / ${0.04 + (0.96 * value) / total})`;
        if (value / total > 0.7) cell.style.color = "white";
      }
    });
  };
  classifier.onchange = problem.onchange = show;
  show();
}
