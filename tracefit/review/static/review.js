// The page's entry. `session` holds the place and talks to the server; each other part draws one region.
import { drawCards } from "./parts/cards.js";
import { keepingFocus } from "./parts/dom.js";
import { drawFocus } from "./parts/focus.js";
import { drawHeader } from "./parts/header.js";
import "./parts/keys.js";
import { drawList } from "./parts/list.js";
import { start } from "./parts/session.js";

start({
  view: () => keepingFocus(() => { drawHeader(); drawList(); drawCards(); }),
  selection: drawFocus,
});
