// How the page words numbers, decisions and marks.
export const percent = (share) => (share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : `${Math.round(100 * share)}%`);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const pairName = (ends) => ends.filter(Boolean).join(" ← ");
export const day = (when) => new Date(when).toLocaleDateString("sv"); // year first, in the reader's time zone
export const minute = (when) => new Date(when).toLocaleString("sv").slice(0, 16);

export const ACTIONS = {
  accept: { past: "Accepted", tone: "good" },
  reject: { past: "Rejected", tone: "bad" },
  defer: { past: "Deferred", tone: "accent" },
  "no-parent": { past: "No parent", tone: "good" },
  "no-child": { past: "No child", tone: "good" },
  withdraw: { past: "Withdrawn", tone: "" },
  acknowledge: { past: "Acknowledged", tone: "" },
  import: { past: "Imported", tone: "" },
};

export const MARKS = {
  open: { tone: "", means: "It has a likely candidate, or no link yet." },
  "in doubt": { tone: "doubt", means: "A link is suspect, disputed or dangling, or contradicts a “no parent” or “no child”." },
  deferred: { tone: "accent", means: "A pair was put off for later." },
  lapsed: { tone: "doubt", means: "A rejection, a deferral or a “no parent” or “no child” was given for an earlier text." },
  new: { tone: "accent", means: "It came with a later export." },
  "no link": { tone: "", means: "It lacks a link that it needs." },
  decided: { tone: "", means: "A reviewer has answered for it." },
  finished: { tone: "good", means: "It lacks no link, and nothing likely, deferred or in doubt is left." },
};
