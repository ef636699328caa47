// The viewer: one task, with one trial or two side by side.
const viewer = find("#viewer");
const [firstPane, secondPane] = findAll(".pane");
const PANES = [
  { pane: firstPane, runKey: "run", trialKey: "trial" },
  { pane: secondPane, runKey: "vs", trialKey: "vs_trial" },
];
let pieces;

function unpack(id) {
  const bytes = Uint8Array.from(atob(find(`#${id}`).textContent), (c) => c.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text().then(parse);
}

/** Shows a task's row, or closes the viewer. Returns what the address names and the report lacks. */
function showViewer(row) {
  if (!row) {
    if (viewer.open) viewer.close();
    return [];
  }
  const rows = index.runs.flatMap((run) => run.rows.filter((other) => other.task === row.task));
  const beside = rows.find((other) => other.run.id === state.vs);
  const others = rows.filter((other) => other.run.hasTranscripts && (other !== row || row.trials.length > 1));
  const names = others.map((other) => [other === row ? "another of its trials" : other.run.name, other.run.id]);
  offer(find("#beside"), [["nothing", ""], ...(beside ? rows.map((r) => [r.run.name, r.run.id]) : names)], beside?.run.id ?? "");
  find("#beside").parentElement.hidden = !beside && !names.length;
  find("#viewer-title").textContent = row.task.id;
  viewer.classList.toggle("two", Boolean(beside));
  secondPane.hidden = !beside;
  if (!beside) secondPane.showing = undefined;
  if (!viewer.open) viewer.showModal();
  showNeighbours(row);
  showPane(PANES[0], row, rows);
  if (beside) showPane(PANES[1], beside, rows);
  return state.vs && !beside ? [`run “${shown(state.vs)}” with this task`] : [];
}

function showNeighbours(row) {
  const place = listed.rows.findIndex(([other]) => other === row);
  for (const [id, step] of [["#previous", -1], ["#next", 1]]) {
    const [neighbour, trials] = (place >= 0 && listed.rows[place + step]) || [];
    const onclick = () => go({ task: neighbour.task.id, trial: trials[0]?.number ?? "", vs_trial: "" });
    Object.assign(find(id), { disabled: !neighbour, onclick });
  }
}

function showPane({ pane, runKey, trialKey }, row, rows) {
  const [runs, trials] = findAll("select", pane);
  const trial = state[trialKey] === "" ? row.trials[0] : row.trials.find(({ number }) => `${number}` === state[trialKey]);
  offer(runs, rows.map((r) => [`${r.run.name}: won ${r.wins} of ${r.scored}`, r.run.id]), row.run.id);
  offer(trials, row.trials.map((t) => [`${t.number}, ${outcomeWords(t)}`, t.number]), trial?.number ?? "");
  trials.parentElement.hidden = !row.trials.length;
  trials.onchange = () => go({ [trialKey]: trials.value });
  runs.onchange = () => {
    const has = rows[runs.selectedIndex].trials.some(({ number }) => number === trial?.number);
    go({ [runKey]: runs.value, [trialKey]: has ? trial.number : "" });
  };
  // A side whose trial has not changed keeps its place, and the calls that were opened.
  if (pane.showing !== (trial ?? row)) fillPane(pane, row, trial);
}

async function fillPane(pane, row, trial) {
  const body = find(".pane-body", pane);
  const { run, task } = row;
  pane.showing = trial ?? row;
  body.replaceChildren();
  if (!trial) {
    const why = run.hasTranscripts ? "This trial was not played." : "These results have no transcripts.";
    body.append(make("aside", {}, aboutTask(run, task)), make("p", {}, why));
    return;
  }
  pieces ??= unpack("pieces");
  const [texts, block] = await Promise.all([pieces, unpack(`block-${trial.block}`)]);
  if (pane.showing !== trial) return;
  const record = block[trial.place];
  const about = make("details", { className: "about" }, make("summary", {}, "The task"), aboutTask(run, task, record));
  about.open = getComputedStyle(body).display === "grid";
  const aside = make("aside", {}, verdict(trial, record), whyLost(run, trial, record), task.constraints && about);
  body.replaceChildren(aside, conversation(task, record, texts));
}

const closeViewer = () => go(without(VIEWER));
find("#beside").onchange = ({ target }) => {
  const same = target.value === (state.run || index.runs[0].id);
  const row = index.runs.find(({ id }) => id === target.value)?.rows.find(({ task }) => task.id === state.task);
  // Of a run's own trials, one that ended otherwise tells the most.
  const unlike = row?.trials.find(({ outcome }) => outcome !== firstPane.showing.outcome);
  const other = same ? (unlike ?? row.trials.find((trial) => trial !== firstPane.showing)) : undefined;
  go({ vs: target.value, vs_trial: other?.number ?? "" });
};
find("#close").onclick = closeViewer;
viewer.onmousedown = (event) => event.target === viewer && closeViewer();
// Escape closes a dialog by itself, and the address must follow.
viewer.onclose = () => !viewer.open && viewer.isWanted && closeViewer();
