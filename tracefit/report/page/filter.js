// A row stays if it holds every word. A word that is an id must be one of the row's ids, so SYS-1 finds no SYS-12.
const $ = (id) => document.getElementById(id);
const all = (within, selector) => [...within.querySelectorAll(selector)];
const texts = (rows, selector) => rows.flatMap((row) => all(row, selector).map((one) => one.textContent));
const STATES = ".state .tag, .end .tag:not(.attribute)";
let sections, ids, timer;

function index() {
  sections = all(document, ".listing").map((section) => ({
    section,
    rows: all(section, "tbody tr:not(.head)").map((row) => {
      const whole = row.matches(".below") ? [row.parentElement.firstElementChild, row] : [row];
      return {
        row,
        text: whole.map((one) => one.textContent).join(" ").toLowerCase(),
        ids: texts(whole, ".id").map((id) => id.toLowerCase()),
        states: texts(whole, STATES),
        attributes: texts(whole, ".attribute"),
      };
    }),
  }));
  ids = new Set(sections.flatMap(({ rows }) => rows.flatMap((one) => one.ids)));
}

// An id may hold spaces, so the longest run of words that is one counts as one.
function terms(typed) {
  const [words, found] = [typed.toLowerCase().split(/\s+/).filter(Boolean), []];
  while (words.length) {
    let length = words.length;
    while (length > 1 && !ids.has(words.slice(0, length).join(" "))) length--;
    found.push(words.splice(0, length).join(" "));
  }
  return found.filter((term) => ids.has(term) || !/^(->|<-|[→←])$/.test(term));
}

function filter() {
  if (!sections) index();
  const [wanted, state, attribute] = [terms($("filter").value), $("state").value, $("attribute").value];
  const isPartial = Boolean(wanted.length || state || attribute);
  const fits = (one) => wanted.every((term) => (ids.has(term) ? one.ids : one.text).includes(term))
    && (!state || one.states.includes(state)) && (!attribute || one.attributes.includes(attribute));
  let [shown, total] = [0, 0];
  for (const { section, rows } of sections) {
    for (const one of rows) one.row.hidden = !fits(one);
    for (const part of [...all(section, "tbody, table"), section]) {
      part.hidden = isPartial && !part.querySelector("tbody tr:not(.head, [hidden])");
    }
    const count = rows.filter((one) => !one.row.hidden).length;
    for (const label of all(document, `#${section.id} h2 .count, nav [href="#${section.id}"] .count`)) {
      label.textContent = isPartial ? `${count} of ${rows.length}` : rows.length;
    }
    [shown, total] = [shown + count, total + rows.length];
  }
  // The summary and the signatures are of the whole report.
  $("summary").hidden = isPartial;
  document.body.classList.toggle("filtered", isPartial);
  $("partial").hidden = !isPartial;
  const filters = [$("filter").value.trim(), state, attribute].filter(Boolean).map((one) => `“${one}”`).join(" and ");
  $("partial").textContent = `Partial report: ${shown} of ${total} rows match ${filters}. Clear the filter for the summary and the signatures.`;
  $("partial-pages").media = isPartial ? "all" : "not all";
}

for (const [id, selector] of [["state", STATES], ["attribute", ".attribute"]]) {
  const values = [...new Set(texts([document], selector))].sort();
  $(id).append(...values.map((value) => new Option(value, value)));
  $(id).hidden = !values.length;
}
$("filters").addEventListener("submit", (event) => event.preventDefault());
$("filters").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(filter, 150);
});
