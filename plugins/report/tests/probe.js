// Uses the page as a reader would, then replaces it with what was seen.
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const cells = (table) => [...table.rows].map((row) => [...row.cells].map((c) => c.textContent));
  const table = document.querySelector("#problems table");
  const sortedBy = (column) => {
    table.querySelectorAll("button")[column].click();
    return cells(table);
  };
  const choice = document.getElementById("classifier");
  choice.selectedIndex = 1;
  choice.dispatchEvent(new Event("change"));
  all("details").forEach((details) => (details.open = true));
  const seen = {
    ascending: sortedBy(1),
    descending: sortedBy(1),
    byName: sortedBy(0),
    chosen: [choice.value, document.getElementById("problem").value],
    matrix: cells(document.getElementById("matrix")),
    sections: all("nav a").map((link) => link.textContent),
    drawn: all("img").map((image) => image.naturalWidth > 0),
    overflows: document.documentElement.scrollWidth > innerWidth,
    injected: "injected" in window,
    errors,
  };
  document.documentElement.textContent = encodeURIComponent(JSON.stringify(seen));
});
