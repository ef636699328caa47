// The three scripts are joined into one module. Stored text enters the page only as text nodes.
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
// As in the rest of the page: a character that turns the text round is shown, and not obeyed.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const parse = (json) =>
  JSON.parse(json, (_, value) => (typeof value === "string" ? value.replace(UNSEEN, escaped) : value));
const index = parse(find("#index").textContent);

for (const run of index.runs) {
  run.rows = run.rows.map(([task, scored, wins, trials]) => ({
    run,
    task: index.tasks[task],
    scored,
    wins,
    trials: trials.map(([number, outcome, block, place]) => ({ number, outcome, block, place })),
  }));
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function fillOptions(select, pairs) {
  select.replaceChildren();
  for (const [text, value] of pairs) select.add(new Option(text, value));
}

function showOnly(kind, value) {
  for (const part of findAll(`[data-${kind}]`)) part.hidden = part.dataset[kind] !== value;
}

const tone = ({ outcome }) => (outcome === "won" || outcome === "errored" ? outcome : "lost");
const outcomeWords = (trial) =>
  tone(trial) === "lost" ? `lost: ${index.causes[trial.outcome]}` : trial.outcome;

find("#theme").onclick = () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
};

for (const radio of findAll("[name=metric]")) {
  radio.onchange = () => showOnly("metric", radio.value);
}
