// The requirement in focus. It is drawn again for each selected card, whose shared words it marks.
import { decide, exempt, next } from "./answers.js";
import { $, button, fill, key, make, singleClick, tag } from "./dom.js";
import { dropButton } from "./levels.js";
import { go, selectedCard, state } from "./session.js";
import { body, change, details, generatedTag, vote } from "./text.js";
import { MARKS, count, pairName, percent } from "./words.js";

export function drawFocus() {
  const { focus, side } = state.view;
  const card = selectedCard();
  document.title = `${focus.id} · tracefit review`;
  for (const name of ["id", "title", "section"]) $(`focus-${name}`).textContent = focus[name];
  fill($("focus-marks"), focus.marks.filter((mark) => !["open", "decided"].includes(mark)).map((mark) => tag(mark, MARKS[mark].tone)), focus.links && tag(count(focus.links, "link")), generatedTag(focus));
  fill($("focus-text"), body(focus, side, card?.words, card?.focus_sentence));
  fill($("focus-details"), details(focus));
  drawExemption();
  fill($("lost"), focus.dangling.map((link) =>
    make("div", "callout", make("p", "", `${pairName(link.ends)} has lost an end: ${link.why}`), make("div", "row", dropButton(link)))));
  drawMovingOn();
  showSelection();
}

function drawExemption() {
  const { focus: { exemption }, side } = state.view;
  const none = side ? "No parent" : "No child";
  const warning = exemption.is_lapsed ? `This “${none.toLowerCase()}” has lapsed. Give it again, or find a link.`
    : exemption.is_contradicted && `This “${none.toLowerCase()}” contradicts a link. Withdraw it, or reject the link.`;
  const withdraw = singleClick(() => state.pending || decide("withdraw", exemption));
  fill($("exemption"), exemption.votes.length && make("div", warning ? "callout" : "callout good",
    warning && make("p", "reason doubt", warning), exemption.votes.map(vote), exemption.changes.map(change),
    make("div", "row", button(`Withdraw “${none.toLowerCase()}”`, withdraw))));
  fill($("exempt"), key("x"), ` ${none}…`);
}

function drawMovingOn() {
  const { focus, next: entry, side, names, elsewhere } = state.view;
  const isFinished = focus.marks.includes("finished");
  const lacksLink = `No candidate is likely. Search for a link, or say why it needs no ${side ? "parent" : "child"}.`;
  $("advice").textContent = focus.to_answer ? `${count(focus.to_answer, "pair")} here ${focus.to_answer > 1 ? "are" : "is"} worth an answer.`
    : focus.marks.includes("in doubt") && focus.marks.includes("open") ? "Settle the problem that is shown above."
    : focus.marks.includes("no link") ? lacksLink
    : elsewhere ? `Nothing in ${names[side]} → ${names[1 - side]} is open.` : "Nothing likely is left here. Move on.";
  $("advice").className = isFinished ? "finished" : "";
  const urgency = entry && (entry.marks.includes("in doubt") ? ", in doubt" : entry.chance ? `, ${percent(entry.chance)}` : "");
  fill($("next"), key("n"), entry ? ` Next: ${entry.id}${urgency}` : " Start again");
  $("next").className = entry && !elsewhere && !focus.to_answer && !focus.marks.includes("no link") ? "primary" : "";
  $("elsewhere").hidden = !elsewhere;
  if (elsewhere) {
    const [from, to] = [elsewhere.names[elsewhere.side], elsewhere.names[1 - elsewhere.side]];
    $("elsewhere").textContent = `Go on with ${from} → ${to} (${elsewhere.count} open)`;
  }
}

function showSelection() {
  for (const element of document.querySelectorAll("article")) {
    const isSelected = element.dataset.id === state.place.selected;
    element.ariaCurrent = isSelected ? "true" : null;
    if (!isSelected) continue;
    element.scrollIntoView({ block: element.offsetHeight > $("candidates").clientHeight ? "start" : "nearest" });
    if (document.activeElement === document.body) element.focus({ preventScroll: true }); // so that a screen reader follows
  }
}

$("next").addEventListener("click", singleClick(next));
$("exempt").addEventListener("click", exempt);
$("elsewhere").addEventListener("click", singleClick(() => {
  const { level, side } = state.view.elsewhere;
  go({ level, side, focus: null, mark: null, listing: "", attributes: [] });
}));
