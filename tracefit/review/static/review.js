// Users' text only ever enters the page as text nodes.
const $ = (id) => document.getElementById(id);
const PAST = { accept: "Accepted", reject: "Rejected", defer: "Deferred", "no-parent": "No parent:", "no-child": "No child:" };
const KEYS = { a: "accept", r: "reject", d: "defer" };

let shown = null;
let selected = 0;
let skipped = []; // left with `n` and no answer, so that `n` does not come straight back
let pending = 0;
let latest = Promise.resolve();

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(key, label, action) {
  const element = make("button", "", key && make("kbd", "", key), ` ${label}`);
  element.addEventListener("click", (event) => { event.stopPropagation(); action(); });
  return element;
}

const percent = (share) => (share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : `${Math.round(100 * share)}%`);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function marked(parts) {
  return parts.map(([isClosest, pieces]) =>
    make("span", isClosest ? "closest" : "", ...pieces.map((piece, at) => (at % 2 ? make("mark", "", piece) : piece))));
}

function tell(text, isError = false) {
  $("message").textContent = text;
  $("message").className = isError ? "error" : "";
}

// Steps go out one after another, so that an older answer never paints over a newer one.
function step(changes = {}) {
  pending += 1;
  document.body.ariaBusy = "true";
  latest = latest.then(async () => {
    const view = { level: shown?.level, side: shown?.side, focus: shown?.focus.id, skip: skipped };
    const body = JSON.stringify({ ...view, listing: $("listing").value, search: $("search").value, ...changes });
    try {
      const response = await fetch("step", { method: "POST", headers: { "Content-Type": "application/json" }, body });
      const answer = await response.json();
      if (answer.error) tell(answer.error, true);
      else draw(answer);
    } catch {
      tell("No answer from tracefit, so this step may not be saved. Is `tracefit review` still running?", true);
    }
    pending -= 1;
    document.body.ariaBusy = String(pending > 0);
  });
}

function draw(view) {
  const isSame = shown?.focus.id === view.focus.id && shown.side === view.side && shown.level === view.level;
  shown = view;
  drawHeader();
  drawList();
  drawFocus();
  $("cards").replaceChildren(...view.cards.map(card));
  if (!view.cards.length) $("cards").append(make("p", "quiet", $("search").value ? "Nothing matches." : "Nothing is suggested."));
  const done = view.done;
  const undone = done?.undone ? view.cards.findIndex((one) => String(one.ends) === String(done.ends)) : -1;
  select(undone >= 0 ? undone : isSame && done ? selected : 0);
  if (done) tell(`${done.undone ? "Undone: " : ""}${PAST[done.action]} ${done.ends.filter(Boolean).join(" ← ")}`);
}

function drawHeader() {
  const { progress, names, side, levels } = shown;
  $("level").replaceChildren(...levels.map((name) => new Option(name, name, false, name === shown.level)));
  $("level").hidden = levels.length < 2;
  $("turn").textContent = `${names[side]} → ${names[1 - side]}`;
  $("counts").textContent = [
    `${progress.settled} of ${progress.requirements} traced`,
    `${progress.rejected} rejected`,
    progress.deferred && `${progress.deferred} deferred`,
    progress.in_doubt && `${progress.in_doubt} in doubt`,
  ].filter(Boolean).join(" · ");
  $("bar").max = progress.links + progress.links_left || 1;
  $("bar").value = progress.links;
  $("left").textContent = `${count(progress.links, "link")}, about ${progress.links_left} left`;
  $("who").textContent = shown.who;
}

const urgency = (entry) => (entry.urgency > 1 ? "in doubt" : entry.urgency ? percent(entry.urgency) : "");

function drawList() {
  $("list").replaceChildren(...shown.list.map((entry) => {
    const row = make("button", "",
      make("b", "", entry.id), make("span", entry.urgency > 1 ? "doubt" : "", urgency(entry)),
      make("span", "quiet", entry.summary),
      make("span", "quiet", entry.links ? count(entry.links, "link") : entry.exempt ? "exempt" : ""));
    if (entry.id === shown.focus.id) row.ariaCurrent = "true";
    row.addEventListener("click", () => go({ focus: entry.id }));
    return make("li", "", row);
  }));
  $("dangling").replaceChildren(...shown.dangling.map(({ source, target }) =>
    make("p", "", `${source} ← ${target} has lost an end. `,
      button("", "Drop", () => step({ action: "reject", ends: [source, target] })))));
}

function drawFocus() {
  const { focus, next, side, cards } = shown;
  for (const name of ["id", "title", "section"]) $(`focus-${name}`).textContent = focus[name];
  const none = side ? "No parent" : "No child";
  $("exemption").textContent = focus.exemption ? `${none}: ${focus.exemption}` : "";
  $("exempt").replaceChildren(make("kbd", "", "x"), ` ${none}…`);
  $("next").replaceChildren(make("kbd", "", "n"), next ? ` Next: ${next.id} ${urgency(next)}` : " Start again");
  const here = cards.filter((one) => ["open", "reopened"].includes(one.state)).map((one) => one.probability);
  const inDoubt = cards.some((one) => ["suspect", "disputed"].includes(one.state));
  $("next").className = !inDoubt && next?.urgency > Math.max(0, ...here) ? "better" : "";
  $("search").placeholder = `Search ${shown.names[1 - side]} for a link that is not suggested (/)`;
}

function card(one, at) {
  const why = [
    one.note,
    one.terms.length && `Shares ${one.terms.join(", ")}`,
    one.resembles && `Like the link ${one.resembles.join(" ← ")}`,
  ];
  const element = make("article", one.state,
    make("h2", "", make("b", "", one.id), make("span", "", one.title),
      make("span", "badge", one.state === "open" ? percent(one.probability) : one.state)),
    one.section && make("p", "quiet", one.section),
    make("p", "text", ...marked(one.text)),
    ...why.filter(Boolean).map((line) => make("p", "quiet", line)),
    make("div", "actions", ...Object.entries(KEYS).map(([key, action]) =>
      button(key, action[0].toUpperCase() + action.slice(1), () => answer(action)))));
  element.addEventListener("click", () => select(at));
  return element;
}

function select(at) {
  selected = Math.max(0, Math.min(at, shown.cards.length - 1));
  document.querySelectorAll("article").forEach((element, index) => {
    element.ariaCurrent = index === selected ? "true" : null;
    if (index === selected) element.scrollIntoView({ block: "nearest" });
  });
  $("focus-text").replaceChildren(...marked(shown.cards[selected]?.focus_text ?? shown.focus.text));
}

function go(changes) {
  $("search").value = "";
  document.activeElement.blur();
  step(changes);
}

function ask(question, then) {
  $("question").textContent = question;
  $("rationale").value = "";
  $("dialog").querySelector("form").onsubmit = () => then($("rationale").value);
  $("dialog").showModal();
}

// While a step is under way, a key would answer for a card that the reviewer has not seen yet.
function answer(action, withRationale = false) {
  const ends = shown.cards[selected]?.ends;
  if (pending || !ends) return;
  skipped = [];
  if (withRationale) ask(`Why ${action} ${ends.join(" ← ")}?`, (rationale) => go({ action, ends, rationale }));
  else go({ action, ends });
}

function exempt() {
  const { side, focus } = shown;
  const [action, ends] = side ? ["no-parent", [null, focus.id]] : ["no-child", [focus.id, null]];
  ask(`Why does ${focus.id} need no ${side ? "parent" : "child"}?`, (rationale) => go({ action, ends, rationale }));
}

function next() {
  skipped = shown.next ? [...skipped, shown.focus.id] : [];
  go({ focus: null });
}

function turn() {
  skipped = [];
  $("listing").value = "";
  go({ side: 1 - shown.side, focus: shown.cards[selected]?.id ?? null });
}

const undo = () => pending || go({ action: "undo" });
const down = () => select(selected + 1);
const up = () => select(selected - 1);
const COMMANDS = {
  u: undo, n: next, t: turn, x: exempt, j: down, k: up, ArrowDown: down, ArrowUp: up,
  "/": () => $("search").focus(),
  g: () => $("listing").focus(),
  Escape: () => go({}),
};

document.addEventListener("keydown", (event) => {
  if (!shown || $("dialog").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter" && event.target.id === "listing") {
      latest.then(() => { $("listing").value = ""; go({ focus: shown.list[0]?.id ?? shown.focus.id }); });
    } else if (["Enter", "Escape", "ArrowDown"].includes(event.key)) event.target.blur();
    return;
  }
  const action = KEYS[event.key.toLowerCase()];
  if (!action && !COMMANDS[event.key]) return;
  event.preventDefault();
  if (event.repeat && (action || event.key === "u")) return;
  if (action) answer(action, event.shiftKey);
  else COMMANDS[event.key]();
});

for (const id of ["search", "listing"]) $(id).addEventListener("input", () => step());
for (const [id, action] of Object.entries({ undo, next, turn, exempt })) $(id).addEventListener("click", action);
$("level").addEventListener("change", () => go({ level: $("level").value, focus: null }));
step();
