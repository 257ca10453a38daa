/* [course index.js] */
// Searches and sorts all the rows, and lays out only those that are shown.
const STEP = 100;
const [search, undecided, count, more] = ["search", "undecided", "count", "more"].map(id => document.getElementById(id));
const body = document.querySelector("tbody");
const headings = [...document.querySelectorAll("th")];
const fold = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const compare = new Intl.Collator(undefined, { numeric: true }).compare;
const rows = [...body.rows, ...(document.querySelector("template")?.content.children ?? [])].map(element => {
  const cells = Array.from(element.children, cell => cell.textContent.trim());
  const [score, maximum] = cells[2].split(" / ").map(Number);
  return { element, cells, text: fold(cells.join(" ")), share: maximum ? score / maximum : -1 };
});
let limit = STEP;

function show() {
  const words = fold(search.value).split(/\s+/);
  const wanted = row => (!undecided.checked || row.element.className) && words.every(word => row.text.includes(word));
  const found = rows.filter(wanted);
  body.replaceChildren(...found.slice(0, limit).map(row => row.element));
  count.textContent = `Showing ${body.rows.length.toLocaleString()} of ${found.length.toLocaleString()}`;
  more.hidden = found.length <= limit;
}

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach(each => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  rows.sort((a, b) => sign * ((column === 2 && a.share - b.share) || compare(a.cells[column], b.cells[column])));
  show();
}));
search.oninput = undecided.oninput = () => { limit = STEP; show(); };
more.onclick = () => { limit += 5 * STEP; show(); };
document.querySelectorAll(".controls").forEach(control => control.hidden = false);
show();
