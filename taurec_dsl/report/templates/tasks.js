// The task list, drawn a page at a time so that a long one stays quick.
const ROWS_IN_A_PAGE = 100;
const TRIALS_IN_A_PAGE = 4000;
const MANY_TRIALS = 24;
const SIGNS = { won: "✓", lost: "✕", errored: "!" };
const RESULTS = new Map([
  ["", () => true],
  ["lost", (row) => row.scored > 0 && row.wins === 0],
  ["mixed", (row) => row.wins > 0 && row.wins < row.scored],
  ["won", (row) => row.scored > 0 && row.wins === row.scored],
  ["short", (row) => row.scored < row.run.planned],
]);
const GRID_LABELS = { reveal: "reveal_difficulty", complexity: "complexity" };
const filters = find("#filters").elements;
const taskRows = find("#task-table tbody");
let listed = { key: "", rows: [] };

for (const task of index.tasks) {
  const { id, labels = [], constraints = [], findings = [] } = task;
  task.words = [id, labels, constraints.map(Object.values), findings].flat(3).join("\n").toLowerCase();
  task.labelTexts = labels.map(([name, value]) => `${name} = ${value}`);
}

function offerFilters(run) {
  const trials = run.rows.flatMap((row) => row.trials);
  const outcomes = new Set(trials.map((trial) => trial.outcome));
  const sorted = (texts) => [...new Set(texts)].sort().map((text) => [text, text]);
  const valuesOf = (label) =>
    sorted(run.rows.flatMap((row) => (row.task.labels ?? []).filter(([name]) => name === label).map(([, v]) => v)));
  const causes = Object.entries({ ...index.causes, errored: "errored" });
  const choices = {
    cause: causes.filter(([key]) => outcomes.has(key) || key === state.cause).map(([key, words]) => [words, key]),
    policy: sorted(trials.flatMap((trial) => trial.broke)),
    label: sorted(run.rows.flatMap((row) => row.task.labelTexts)),
    reveal: valuesOf(GRID_LABELS.reveal),
    complexity: valuesOf(GRID_LABELS.complexity),
  };
  for (const [name, pairs] of Object.entries(choices)) {
    // A filter that this run has nothing for stays in sight, since it is why the list is empty.
    const lacking = state[name] && !pairs.some(([, value]) => value === state[name]);
    offer(filters[name], [["any", ""], ...pairs, ...(lacking ? [[shown(state[name]), state[name]]] : [])], state[name]);
    filters[name].parentElement.hidden = filters[name].length === 1;
  }
  filters.result.value = RESULTS.has(state.result) ? state.result : "";
  if (filters.words.value !== state.words) filters.words.value = state.words;
  find("#clear").hidden = !FILTERS.some((name) => state[name]);
}

/** The trials of a task that the filters ask for. */
const wantedTrials = (row) =>
  row.trials.filter(
    (trial) => (!state.cause || trial.outcome === state.cause) && (!state.policy || trial.broke.includes(state.policy)),
  );

function listTasks(run) {
  const key = JSON.stringify([run.id, FILTERS.map((name) => state[name])]);
  // Left as it is, the list keeps its place and the focus while trials are read.
  if (key === listed.key) return;
  offerFilters(run);
  const words = state.words.toLowerCase().split(/\s+/);
  const inGrid = Object.entries(GRID_LABELS).map(([name, label]) => state[name] && `${label} = ${state[name]}`);
  const labels = [state.label, ...inGrid].filter(Boolean);
  const rows = run.rows
    .filter((row) => words.every((word) => row.task.words.includes(word)))
    .filter((row) => labels.every((label) => row.task.labelTexts.includes(label)))
    .filter(RESULTS.get(filters.result.value))
    .map((row) => [row, wantedTrials(row)])
    .filter(([, trials]) => trials.length || !(state.cause || state.policy));
  listed = { key, rows };
  const trials = rows.reduce((sum, [, some]) => sum + some.length, 0);
  const tasks = `${rows.length.toLocaleString("en")} of ${counted(run.rows.length, "task")}`;
  find("#count").value = run.hasTranscripts ? `${counted(trials, "trial")} in ${tasks}` : tasks;
  find("#listing").textContent = `Tasks of ${run.name}`;
  find("#task-table").classList.toggle("many", run.planned > MANY_TRIALS);
  taskRows.replaceChildren();
  showMore();
}

function showMore() {
  const start = taskRows.children.length;
  let room = TRIALS_IN_A_PAGE;
  for (const [row, trials] of listed.rows.slice(start, start + ROWS_IN_A_PAGE)) {
    if (room <= 0) break;
    taskRows.append(taskRow(row, trials));
    room -= trials.length;
  }
  const rest = listed.rows.length - taskRows.children.length;
  Object.assign(find("#more"), { hidden: !rest, textContent: `Show more (${counted(rest, "task")} left)` });
  return taskRows.children[start];
}

const trialAddress = (row, trial) =>
  addressWith({ ...without([...VIEWER, "metric"]), task: row.task.id, trial: trial?.number ?? "" });

function taskRow(row, trials) {
  const { task } = row;
  const lacking = row.run.planned - row.scored;
  const open = () => go({ ...without(VIEWER), task: task.id, trial: trials[0]?.number ?? "" });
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
      { className: "trials" },
      trials.map((trial) => trialLink(row, trial)),
      lacking > 0 && tag(`${lacking} not scored`, "warn"),
    ),
  );
}

function trialLink(row, trial) {
  const title = `Trial ${trial.number}, ${outcomeWords(trial)}`;
  // Not a tab stop: the task's own button leads to every trial.
  const properties = { className: `trial ${tone(trial)}`, title, ariaLabel: title, tabIndex: -1 };
  return make("a", { ...properties, href: trialAddress(row, trial) }, SIGNS[tone(trial)]);
}

find("#filters").oninput = ({ target }) =>
  // A search is one step of the history, however many letters it has.
  go({ [target.name]: target.value }, { replace: target === filters.words && state.words !== "" });
find("#filters").onsubmit = (event) => event.preventDefault();
find("#clear").onclick = () => go(without(FILTERS));
find("#more").onclick = () => find("button", showMore()).focus();
