// Every decision, the latest first. Each leads to its pair, where it can be changed.
import { visit } from "./answers.js";
import { $, button, fill, keepingFocus, make, showMore, tag } from "./dom.js";
import { post } from "./server.js";
import { ACTIONS, minute, pairName } from "./words.js";

const MORE = 100;

let ends = null; // of the one pair that is shown, if any
let asked = 0;

export function showHistory(onlyEnds = null) {
  ends = onlyEnds;
  $("history-title").textContent = ends ? `History of ${pairName(ends)}` : "History";
  $("history-search").value = "";
  fill($("history-list"));
  $("history").showModal();
  load();
}

async function load(size = MORE) {
  const turn = ++asked;
  const { error, entries, total } = await post("history", { ends, size, search: $("history-search").value, own: $("history-own").checked });
  if (turn !== asked) return;
  keepingFocus(() => {
    fill($("history-list"), entries?.map(entry));
    fill($("history-end"), error ? make("p", "error", error)
      : total ? showMore(entries.length, total, () => load(size + MORE), "history") : make("p", "quiet", "No decisions."));
  });
}

function entry(one) {
  const { past, tone } = ACTIONS[one.action];
  const name = one.can_visit ? button(pairName(one.ends), () => { $("history").close(); visit(one); }, "link") : pairName(one.ends);
  return make("li", "",
    make("div", "", tag(past, one.fate ? "" : tone), " ", name, make("span", "quiet", one.action === "import" ? " from the files " : ` by ${one.who} `), one.fate && tag(one.fate),
      one.rationale && make("p", "vote", make("q", "", one.rationale))),
    make("time", "quiet", minute(one.when)));
}

$("show-history").addEventListener("click", () => showHistory());
for (const id of ["history-search", "history-own"]) $(id).addEventListener("input", () => load());
