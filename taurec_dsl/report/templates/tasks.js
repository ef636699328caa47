// The task list, drawn a page at a time so that a long one stays quick.
const PAGE_SIZE = 100;
const TRIALS_IN_A_ROW = 12;
const SIGNS = { won: "✓", lost: "✕", errored: "!" };
const RESULTS = {
  "": () => true,
  lost: (row) => row.scored > 0 && row.wins === 0,
  mixed: (row) => row.wins > 0 && row.wins < row.scored,
  won: (row) => row.scored > 0 && row.wins === row.scored,
  short: (row) => row.scored < row.run.planned,
};
const filters = find("#filters").elements;
const taskRows = find("#task-table tbody");
let chosenRun;
let matching;

for (const task of index.tasks) {
  const { id, labels = [], constraints = [], findings = [] } = task;
  task.words = [id, labels, constraints, findings].flat(2).join("\n").toLowerCase();
  task.labelTexts = labels.map(([name, value]) => `${name} = ${value}`);
}

function chooseRun(position) {
  chosenRun = index.runs[position];
  for (const select of findAll(".run-choice")) select.value = position;
  showOnly("run", position);
  const outcomes = new Set(chosenRun.rows.flatMap((row) => row.trials.map((t) => t.outcome)));
  const causes = Object.entries(index.causes).filter(([cause]) => outcomes.has(cause));
  offer(filters.cause, causes.map(([cause, words]) => [words, cause]));
  const labels = new Set(chosenRun.rows.flatMap((row) => row.task.labelTexts));
  offer(filters.label, [...labels].sort().map((text) => [text, text]));
  filterTasks();
}

function offer(select, pairs) {
  const before = select.value;
  fillOptions(select, [["any", ""], ...pairs]);
  select.value = pairs.some(([, value]) => value === before) ? before : "";
  select.disabled = pairs.length === 0;
}

function filterTasks() {
  const words = filters.words.value.toLowerCase().split(/\s+/);
  const [cause, label] = [filters.cause.value, filters.label.value];
  matching = chosenRun.rows.filter(
    (row) =>
      words.every((word) => row.task.words.includes(word)) &&
      RESULTS[filters.result.value](row) &&
      (!cause || row.trials.some((trial) => trial.outcome === cause)) &&
      (!label || row.task.labelTexts.includes(label)),
  );
  const [shown, all] = [matching, chosenRun.rows].map((rows) => rows.length.toLocaleString("en"));
  find("#count").value = `${shown} of ${all} tasks`;
  taskRows.replaceChildren();
  showMore();
}

function showMore() {
  const start = taskRows.children.length;
  taskRows.append(...matching.slice(start, start + PAGE_SIZE).map(taskRow));
  find("#more").hidden = taskRows.children.length >= matching.length;
  return taskRows.children[start];
}

function taskRow(row) {
  const { task, trials } = row;
  const open = () => openTask(row, trials.find((trial) => trial.outcome === filters.cause.value));
  const rest = trials.length - TRIALS_IN_A_ROW;
  const lacking = row.run.planned - row.scored;
  return make(
    "tr",
    {},
    make("th", { scope: "row" }, make("button", { className: "link", onclick: open }, task.id)),
    make("td", { className: "quiet" }, task.labels?.map(([, value]) => value).join(" · ")),
    [task.guessRate, task.askRate, `${row.wins} of ${row.scored}`].map((text) =>
      make("td", { className: "number" }, text ?? "–"),
    ),
    make(
      "td",
      {},
      trials.slice(0, TRIALS_IN_A_ROW).map((trial) => trialButton(row, trial)),
      rest > 0 && make("span", { className: "quiet" }, `and ${rest} more `),
      lacking > 0 && make("span", { className: "tag warn" }, `${lacking} not scored`),
    ),
  );
}

function trialButton(row, trial) {
  const title = `Trial ${trial.number}, ${outcomeWords(trial)}`;
  // Not a tab stop: the task's own button leads to every trial.
  const properties = { className: `trial ${tone(trial)}`, title, ariaLabel: title, tabIndex: -1 };
  return make("button", { ...properties, onclick: () => openTask(row, trial) }, SIGNS[tone(trial)]);
}

find("#filters").oninput = filterTasks;
find("#filters").onsubmit = (event) => event.preventDefault();
find("#more").onclick = () => showMore().querySelector("button").focus();
for (const select of findAll(".run-choice")) select.onchange = () => chooseRun(select.value);
for (const button of findAll("[data-open-task]")) {
  button.onclick = () => {
    const id = parse(button.dataset.openTask);
    openTask(index.runs[button.dataset.openRun].rows.find((row) => row.task.id === id));
  };
}
chooseRun("0");
