// The scripts are joined into one module. Stored text enters the page only as text nodes.
const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];
// As in the rest of the page: a character that turns the text round is shown, and not obeyed.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const shown = (text) => text.replaceAll("\r\n", "\n").replace(UNSEEN, escaped);
const parse = (json) => JSON.parse(json, (_, value) => (typeof value === "string" ? shown(value) : value));
const index = parse(find("#index").textContent);

for (const run of index.runs) {
  run.policies = new Map(run.policies);
  run.rows = run.rows.map(([task, scored, wins, trials]) => ({
    run,
    task: index.tasks[task],
    scored,
    wins,
    trials: trials.map(([number, outcome, block, place, broke]) => ({ number, outcome, block, place, broke })),
  }));
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** Sets a list's options and its choice. It leaves alone one that has them, which may be open. */
function offer(select, pairs, chosen) {
  const key = JSON.stringify(pairs);
  if (select.offered !== key) {
    select.replaceChildren();
    for (const [text, value] of pairs) select.add(new Option(text, value));
    select.offered = key;
  }
  select.value = chosen;
}

const tag = (text, kind = "") => make("span", { className: `tag ${kind}` }, text);
const spaced = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const tone = ({ outcome }) => (outcome === "won" || outcome === "errored" ? outcome : "lost");
const outcomeWords = (trial) =>
  tone(trial) === "lost" ? `lost: ${index.causes[trial.outcome]}` : trial.outcome;

find("#theme").onclick = () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
};
