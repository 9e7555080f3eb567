// The candidates and links of the requirement in focus, in groups.
import { ANSWERS, answer, answerWithRationale, decide } from "./answers.js";
import { $, button, fill, key, make, showMore, singleClick, tag } from "./dom.js";
import { showHistory } from "./history.js";
import { resize, select, state, step } from "./session.js";
import { body, change, details, generatedTag, vote } from "./text.js";
import { capital, pairName, percent } from "./words.js";

const HEADINGS = { first: "Answer first", open: "Candidates", deferred: "Deferred", links: "Links", rejected: "Rejected", found: "Found" };
const TONES = { accepted: "good", imported: "good", rejected: "bad", suspect: "doubt", disputed: "doubt", lapsed: "doubt", deferred: "accent", new: "accent", mentioned: "accent", "old link": "accent" };
const FOLDING = ["deferred", "links", "rejected"];
const MORE = 20;
const READING_MS = 400; // a second click within this time is not meant for the card that has moved under the pointer

let restsUntil = 0;

export function drawCards() {
  const { groups, cards, names, side } = state.view;
  $("search").placeholder = `Search ${names[1 - side]} for a link (/)`;
  fill($("cards"), groups.map(({ name, total }) => group(name, total, cards.filter((one) => one.group === name))));
  if (!groups.length) fill($("cards"), make("p", "group quiet", state.place.search ? "Nothing matches." : "Nothing is suggested."));
}

function group(name, total, cards) {
  const toggle = () => {
    if (cards.some((one) => one.id === state.place.selected)) select(null);
    resize(name, cards.length ? 0 : MORE);
  };
  const fold = FOLDING.includes(name) && button(cards.length ? "Hide" : "Show", toggle, "link", `fold ${name}`);
  if (fold) fold.ariaExpanded = String(cards.length > 0);
  const firstUnlikely = name === "open" && cards.find((one, at) => cards.slice(at).every((rest) => !rest.is_likely));
  const element = make("section", "group",
    make("h2", "", name === "open" ? HEADINGS.open : `${HEADINGS[name]} (${total})`, fold),
    cards.flatMap((one, at) => [at > 0 && one === firstUnlikely && make("p", "divider quiet", "The rest are unlikely"), card(one)]),
    cards.length && showMore(cards.length, total, () => resize(name, cards.length + MORE), name));
  element.dataset.group = name;
  return element;
}

function card(one) {
  const likeness = [one.origin, one.terms.length && `Shares ${one.terms.join(", ")}`, one.resembles && `Like the link ${pairName(one.resembles)}`];
  const isShownAsChange = one.changes.some((it) => it.side !== state.view.side && it.id === one.id && it.pieces?.length && !it.is_code);
  const element = make("article", ["links", "rejected"].includes(one.group) ? "settled" : "",
    make("h3", "",
      make("span", "", make("b", "", one.id), " ", one.title, " ", generatedTag(one)),
      make("span", "badges", one.badges.map((badge) => tag(badge, TONES[badge])),
        one.probability !== null && make("span", "chance", percent(one.probability)))),
    one.section && make("p", "quiet", one.section),
    one.why && make("p", "reason", one.why),
    !isShownAsChange && make("div", "body", body(one, 1 - state.view.side, one.words, one.sentence)),
    one.changes.map(change),
    details(one),
    one.votes.map(vote),
    make("p", "quiet", likeness.filter(Boolean).join(" · ")),
    actions(one));
  element.dataset.id = one.id;
  element.tabIndex = 0;
  element.ariaLabel = one.id;
  // A click selects when it ends, since a card that grew as the button went down would move the buttons away.
  element.addEventListener("click", () => state.place.selected === one.id || select(one.id));
  element.addEventListener("keyup", (event) => event.key === "Tab" && state.place.selected !== one.id && select(one.id));
  return element;
}

function actions(one) {
  const answers = Object.entries(ANSWERS).map(([letter, action]) =>
    deciding([key(letter), ` ${capital(action)}`], () => answer(action, one), action));
  return make("div", "row actions", answers,
    button("With a rationale…", singleClick(() => answerWithRationale(null, one)), "plain"),
    one.votes.some((it) => it.who === state.view.who) && !one.badges.includes("old link") && deciding("Withdraw", () => state.pending || decide("withdraw", one), "plain"),
    one.votes.length && button("History", () => showHistory(one.ends), "plain"));
}

function deciding(label, action, className) {
  const element = button(label, singleClick((event) => {
    if (element.ariaDisabled) return;
    if (event.detail) restsUntil = performance.now() + READING_MS;
    action();
  }), className);
  if (performance.now() < restsUntil) {
    element.ariaDisabled = "true";
    setTimeout(() => { element.ariaDisabled = null; }, restsUntil - performance.now());
  }
  return element;
}

export function moveSelection(by) {
  const { cards } = state.view;
  const at = cards.findIndex((one) => one.id === state.place.selected);
  if (!cards.length) return;
  select(cards[Math.max(0, Math.min(at + by, cards.length - 1))].id);
  document.querySelector("article[aria-current]").focus({ preventScroll: true });
}

$("search").addEventListener("input", () => step({ search: $("search").value, selected: null }));
