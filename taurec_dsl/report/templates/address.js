// The page's state is its address. A control changes the address, and `show` draws from that alone.
const FILTERS = ["words", "result", "cause", "policy", "label", "reveal", "complexity"];
const VIEWER = ["task", "trial", "vs", "vs_trial"];
const KEYS = ["metric", "run", ...FILTERS, ...VIEWER];
const without = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));
let state = without(KEYS);

function stateIn(hash) {
  const given = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
}

/** The address of the page with these changes. It names the run, whose rank may change. */
function addressWith(changes) {
  const next = { ...state, ...changes };
  next.run ||= index.runs[0].id;
  return `#${new URLSearchParams(KEYS.filter((key) => next[key] !== "").map((key) => [key, next[key]]))}`;
}

function goTo(hash, { replace = false } = {}) {
  // A whole URL, because in a notebook's frame a bare hash would be taken as the notebook's.
  const url = Object.assign(new URL(location.href), { hash });
  if (url.href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
  show();
}

const go = (changes, options) => goTo(addressWith(changes), options);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const hash = link.getAttribute("href");
  if ("section" in link.dataset) return find(hash).scrollIntoView();
  const wanted = stateIn(hash);
  const named = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value));
  // A figure's link replaces the filters. Any other changes only what it names.
  const isFigure = link.classList.contains("evidence");
  go({ ...without(VIEWER), ...(isFigure ? without(FILTERS) : {}), ...named });
  if (isFigure) {
    find("#tasks").scrollIntoView();
    find("#listing").focus({ preventScroll: true });
  }
});
