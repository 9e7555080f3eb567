// The keyboard, and the help that lists it.
import { ANSWERS, answer, answerWithRationale, exempt, next, turn, undo } from "./answers.js";
import { moveSelection } from "./cards.js";
import { $, fill, make, tag } from "./dom.js";
import { showHistory } from "./history.js";
import { showLevels } from "./levels.js";
import { goToFirstRow, setDrawer } from "./list.js";
import { state, step } from "./session.js";
import { MARKS } from "./words.js";

const showHelp = () => $("help").showModal();

function leaveSearch() {
  setDrawer(false);
  if (state.place.search || state.place.listing) step({ search: "", listing: "" });
}

const COMMANDS = [
  { keys: ["j", "ArrowDown"], does: "Select the next card", run: () => moveSelection(+1), repeats: true },
  { keys: ["k", "ArrowUp"], does: "Select the card before", run: () => moveSelection(-1), repeats: true },
  { keys: ["n"], does: "Go to the next requirement", run: next },
  { keys: ["u"], does: "Undo your latest decision", run: undo },
  { keys: ["x"], does: "Say why there is no child, or no parent", run: exempt },
  { keys: ["/"], does: "Search for a link that is not suggested", run: () => $("search").select() },
  { keys: ["g"], does: "Go to a requirement, by id or words", run: () => { setDrawer(true); $("listing").select(); } },
  { keys: ["Escape"], does: "End a search", run: leaveSearch },
  { keys: ["t"], does: "Turn round, to the selected card's side", run: turn },
  { keys: ["h"], does: "Show the history", run: () => showHistory() },
  { keys: ["o"], does: "Show the overview of all levels", run: showLevels },
  { keys: ["?"], does: "Show this help", run: showHelp },
];

function inSearchField(event) {
  if (!["Enter", "Escape", "ArrowDown"].includes(event.key) || event.isComposing) return;
  event.preventDefault();
  event.target.blur();
  if (event.key === "Escape") leaveSearch();
  else if (event.target.id === "listing" && event.key === "Enter") goToFirstRow();
}

document.addEventListener("keydown", (event) => {
  if (!state.view || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input")) return inSearchField(event);
  if (event.target.matches("select")) return;
  const pressed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const command = COMMANDS.find(({ keys }) => keys.includes(pressed));
  if (!command && !ANSWERS[pressed]) return;
  event.preventDefault();
  if (event.repeat && !command?.repeats) return;
  if (command) command.run();
  else (event.shiftKey ? answerWithRationale : answer)(ANSWERS[pressed]);
});

const NAMES = { ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };
const explained = (term, meaning) => [make("dt", "", term), make("dd", "", meaning)];
const drawn = (keys) => keys.flatMap((name) => [make("kbd", "", NAMES[name] ?? name), " "]);

fill($("help-keys"),
  explained(drawn(Object.keys(ANSWERS)), "Accept, reject or defer the selected card; with Shift, give a rationale"),
  COMMANDS.flatMap(({ keys, does }) => explained(drawn(keys), does)));
fill($("help-marks"), Object.entries(MARKS).flatMap(([name, { tone, means }]) => explained(tag(name, tone), means)));
$("show-help").addEventListener("click", showHelp);
