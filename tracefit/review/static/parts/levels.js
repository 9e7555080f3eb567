// The overview: counts for every level, each leading to its requirements, and the dangling links.
import { decide } from "./answers.js";
import { $, button, fill, keepingFocus, make, showMore, singleClick } from "./dom.js";
import { post } from "./server.js";
import { go, state } from "./session.js";
import { capital, count, pairName } from "./words.js";

const MORE = 50;
const COLUMNS = ["all", "no link", "in doubt", "deferred", "lapsed", "new", "decided"];

let size = MORE;

export function showLevels() {
  $("levels").showModal();
  load();
}

async function load() {
  const { error, rows, dangling, unread } = await post("levels", { size });
  $("levels-error").textContent = error ?? "";
  if (error) return;
  keepingFocus(() => fill($("levels-body"),
    make("div", "scrolls", make("table", "",
      make("thead", "", make("tr", "", ["level", "links", ...COLUMNS, "dangling"].map((name) => make("th", "", capital(name))))),
      make("tbody", "", rows.map(row)))),
    unread && make("p", "callout vote", `${count(unread, "passage")} of the files could not be read as a requirement or a link. “tracefit check” says where.`),
    dangling.total && [
      make("h3", "", `Dangling links (${dangling.total})`),
      make("p", "quiet", "Each has an end that is in no file. Correct the files, or drop the link. After a change of ids, run “tracefit init --accept-renames”."),
      make("ol", "records", dangling.entries.map((link) =>
        make("li", "", make("div", "", make("b", "", pairName(link.ends)), make("p", "quiet", link.why)), dropButton(link, load)))),
      showMore(dangling.entries.length, dangling.total, () => { size += MORE; load(); }, "dangling"),
    ]));
}

function row({ level, side, names, links, counts, dangling }) {
  const open = (mark) => () => {
    $("levels").close();
    go({ level, side, mark: mark === "all" ? null : mark, focus: null, listing: "", attributes: [] });
  };
  return make("tr", "",
    make("th", "", button(`${names[side]} → ${names[1 - side]}`, open("all"), "link")),
    make("td", "", String(links)),
    COLUMNS.map((mark) => make("td", "", counts[mark] ? button(String(counts[mark]), open(mark), "link") : "0")),
    make("td", "", String(dangling)));
}

export function dropButton(link, then = () => {}) {
  return button(link.action === "reject" ? "Drop" : "Acknowledge", singleClick(async () => {
    if (state.pending) return;
    const { error } = await decide(link.action, link, "", link.level);
    await then();
    if (error) $("levels-error").textContent = error;
  }));
}

$("show-levels").addEventListener("click", showLevels);
