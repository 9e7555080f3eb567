// The levels under review, how far the review has come, and what happened meanwhile.
import { turn, undo, visit } from "./answers.js";
import { $, button, fill, singleClick } from "./dom.js";
import { notify } from "./server.js";
import { go, state } from "./session.js";
import { count, day, pairName } from "./words.js";

let isFirstVisit = !location.hash;

export function drawHeader() {
  const { level, levels, names, side, who, progress: { links, dangling, outlook }, files, left_off: leftOff } = state.view;
  fill($("level"), levels.map((one) => new Option(one.names.join(" – "), one.name, false, one.name === level)));
  $("level").hidden = levels.length < 2;
  $("turn").textContent = `${names[side]} → ${names[1 - side]}`;
  $("bar").max = links + outlook.expected || 1;
  $("bar").value = links;
  const left = outlook.low === outlook.high ? outlook.low : `${outlook.low} to ${outlook.high}`;
  $("left").textContent = `${count(links, "link")}, ${left} left`;
  $("stop").hidden = !outlook.may_stop;
  $("dangling-count").textContent = `${dangling} dangling`;
  $("dangling-count").hidden = !dangling;
  $("who").textContent = `Reviewing as ${who}`;
  notify("files", files.news, { isWarning: files.is_unreadable });
  notify("return", isFirstVisit && leftOff ? welcome(leftOff) : "", { offer: leftOff && button("Go there", () => visit(leftOff), "link") });
  isFirstVisit = false;
}

function welcome({ ends, when, by_others: byOthers }) {
  const since = byOthers ? ` Others have made ${count(byOthers, "decision")} since.` : "";
  return `You left off at ${pairName(ends)} on ${day(when)}.${since}`;
}

$("turn").addEventListener("click", turn);
$("undo").addEventListener("click", singleClick(undo));
$("level").addEventListener("change", () => {
  $("level").blur();
  go({ level: $("level").value, focus: null, listing: "", attributes: [] });
});
