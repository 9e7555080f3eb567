// A requirement's text or code, its attributes and notes, and what has changed in it.
import { button, make, tag } from "./dom.js";
import { state, step } from "./session.js";
import { ACTIONS, day } from "./words.js";

const WORD = /([\p{L}\p{N}]+)/u;

const marked = (text, shared) => text.split(WORD).map((piece) => (shared.has(piece) ? make("mark", "", piece) : piece));

// `words` are those to mark, and `sentence` is the one to shade.
export function body(item, side, words = [], sentence = "") {
  const shared = new Set(words);
  if (item.code) return code(item, side, shared);
  const at = sentence && sentence !== item.text ? item.text.indexOf(sentence) : -1;
  if (at < 0) return [make("p", "text", marked(item.text, shared))];
  const [before, after] = [item.text.slice(0, at), item.text.slice(at + sentence.length)];
  return [make("p", "text", marked(before, shared), make("span", "closest", marked(sentence, shared)), marked(after, shared))];
}

function code({ id, code: { place, first, lines, total } }, side, shared) {
  const drawn = lines.map((tokens, at) => {
    const line = make("span", "line", tokens.map(([kind, text]) => make("span", kind, marked(text, shared))), "\n");
    line.dataset.number = first + at;
    return line;
  });
  const showAll = () => { state.whole = [...state.whole.slice(-3), [side, id]]; step(); };
  return [
    make("p", "place", place),
    make("pre", "", make("code", "", drawn)),
    lines.length < total && button(`Show all ${total} lines`, showAll, "link"),
  ];
}

export function details(item) {
  const pairs = item.other_attributes.flatMap(([name, value]) => [make("dt", "quiet", name), make("dd", "", value)]);
  return [
    item.attributes.length && make("div", "row attributes", item.attributes.map(([name, value]) => tag([`${name} `, make("b", "", value)]))),
    item.notes && make("p", "notes quiet", make("b", "", "Note: "), item.notes),
    pairs.length && make("details", "", make("summary", "quiet", "More attributes"), make("dl", "", pairs)),
  ];
}

export function generatedTag(item) {
  if (!item.is_generated) return null;
  const element = tag("generated id");
  element.title = "The file gives it no lasting id, so this one may pass to another text in the next revision.";
  return element;
}

// The white space around a changed word is left unmarked.
const difference = (pieces) => pieces.flatMap(([kind, text]) => {
  const [, before, words, after] = kind === "same" ? [text, text] : /^(\s*)(.*\S)?(\s*)$/s.exec(text);
  return [before, words && make(kind === "removed" ? "del" : "ins", "", words), after];
});

export function change({ id, pieces, attributes, is_code: isCode, is_gone: isGone }) {
  return make("div", "change",
    make("p", "quiet", `${id} ${isGone ? "is gone" : "has changed"}${pieces ? ":" : ". The wording that was decided on is unknown."}`),
    pieces?.length && make(isCode ? "pre" : "p", isCode ? "" : "text", difference(pieces)),
    attributes.map(([name, was, is]) =>
      make("p", "vote", `${name}: `, difference([["removed", was === null ? "unknown" : was || "none"], ["same", " "], ["added", is || "none"]]))));
}

export function vote({ action, who, when, rationale, is_lapsed: isLapsed }) {
  const { past, tone } = ACTIONS[action];
  return make("p", "vote", tag(past, isLapsed ? "" : tone), make("span", "quiet", ` by ${who} on ${day(when)}`, isLapsed && ", for the earlier text"),
    rationale && [" ", make("q", "", rationale)]);
}
