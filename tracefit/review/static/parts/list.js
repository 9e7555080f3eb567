// The side list, with its filters.
import { $, button, fill, make, showMore, tag } from "./dom.js";
import { go, resize, setSkipped, skipped, state, step } from "./session.js";
import { MARKS, capital, count, percent } from "./words.js";

const MORE = 200;
const TELLING = ["in doubt", "lapsed", "deferred", "new", "finished"]; // the marks that a row has room for

let lastFocus = null;

export function setDrawer(isOpen) {
  $("drawer").ariaExpanded = String(isOpen);
}

export function drawList() {
  const { list: { entries, total }, focus } = state.view;
  const passed = skipped();
  drawFilters();
  fill($("list"), entries.map((entry) => row(entry, passed.includes(entry.id))));
  fill($("list-end"), !total && make("p", "quiet", "No requirement matches."),
    showMore(entries.length, total, () => resize("list", entries.length + MORE), "list"));
  if (focus.id !== lastFocus) $("list").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  lastFocus = focus.id;
}

function row(entry, isSkipped) {
  const marks = TELLING.filter((mark) => entry.marks.includes(mark)).slice(0, 2).map((mark) => tag(mark, MARKS[mark].tone));
  const facts = [isSkipped && "skipped", entry.links ? count(entry.links, "link") : entry.marks.includes("no link") && "no link"];
  const element = button([
    make("span", "", make("b", "", entry.name), marks, entry.marks.includes("open") && entry.chance && percent(entry.chance)),
    make("span", "quiet", make("span", "", entry.summary), facts.filter(Boolean).join(", ")),
  ], () => { setDrawer(false); go({ focus: entry.id }); }, "", `row ${entry.id}`);
  element.title = entry.id;
  if (entry.id === state.view.focus.id) element.ariaCurrent = "true";
  return make("li", "", element);
}

// A filter leads to the first requirement that it leaves.
const filter = (changes) => go({ ...changes, focus: null });

function drawFilters() {
  const { list: { counts, attributes } } = state.view;
  const { mark, attributes: chosen, order } = state.place;
  fill($("marks"), [null, ...Object.keys(MARKS)].map((name) => {
    const number = counts[name ?? "all"];
    const element = button([`${capital(name ?? "all")} `, make("b", "", String(number))],
      () => filter({ mark: name === mark ? null : name }), number ? "" : "empty", `mark ${name}`);
    element.ariaPressed = String(name === mark);
    element.title = MARKS[name]?.means ?? "";
    return element;
  }));
  $("order").value = order;
  $("attribute").hidden = !attributes.length;
  fill($("attribute"), new Option("Any attribute", ""), attributes.map(([name, values]) => {
    const group = make("optgroup", "", values.map(([value, number]) => new Option(`${value} (${number})`, JSON.stringify([name, value]))));
    group.label = name;
    return group;
  }));
  const passed = skipped().length;
  fill($("chosen"),
    chosen.map((pair) => button(`${pair[0]}: ${pair[1]} ✕`, () => step({ attributes: chosen.filter((one) => one !== pair) }), "filter")),
    passed && button(`Ask about the ${passed} skipped again`, () => { setSkipped([]); step(); }, "link"));
}

// Enter in the search field.
export function goToFirstRow() {
  setDrawer(false);
  go(() => ({ listing: "", focus: state.view.list.entries[0]?.id ?? state.view.focus.id }));
}

$("listing").addEventListener("input", () => step({ listing: $("listing").value }));
$("order").addEventListener("change", () => { $("order").blur(); step({ order: $("order").value }); });
$("attribute").addEventListener("change", () => {
  const [name, value] = JSON.parse($("attribute").value);
  $("attribute").blur();
  filter({ attributes: [...state.place.attributes.filter((one) => one[0] !== name || one[1] !== value), [name, value]] });
});
$("drawer").addEventListener("click", () => setDrawer($("drawer").ariaExpanded !== "true"));
document.querySelector("main").addEventListener("click", () => setDrawer(false), { capture: true });
