// Where the reviewer is. It lives in the address, so that Reload, Back and Forward keep it.
const DEFAULTS = {
  level: null, side: 0, focus: null, selected: null,
  mark: null, attributes: [], order: "urgent", listing: "", search: "",
};
const isText = (name) => !["side", "attributes"].includes(name);

export function placeInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const place = { ...DEFAULTS };
  for (const [name, value] of given) if (name in DEFAULTS && isText(name)) place[name] = value;
  place.side = Number(given.get("side") === "1");
  place.attributes = [...given].filter(([name]) => name.startsWith("@")).map(([name, value]) => [name.slice(1), value]);
  return place;
}

export function putInAddress(place, isNewPage) {
  const texts = Object.entries(place).filter(([name, value]) => name !== "attributes" && value !== DEFAULTS[name]);
  const attributes = place.attributes.map(([name, value]) => [`@${name}`, value]);
  const address = `#${new URLSearchParams([...texts, ...attributes])}`;
  if (address !== location.hash) history[isNewPage ? "pushState" : "replaceState"](null, "", address);
}

// What outlasts a reload, but not the tab.
export const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
export const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
