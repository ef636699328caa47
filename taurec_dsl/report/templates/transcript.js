// The viewer: one trial's verdict and conversation, beside its task.
const VERDICTS = {
  accepted: ["won", "accepts the offer"],
  refused: ["lost", "turns the offer down"],
  out_of_patience: ["warn", "out of patience"],
  which_one: ["warn", "asks which one"],
};
const viewer = find("#viewer");
let pieces;
let latestRequest = 0;

function unpack(id) {
  const bytes = Uint8Array.from(atob(find(`#${id}`).textContent), (c) => c.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).text().then(parse);
}

function openTask(row, trial = row.trials[0]) {
  const rows = index.runs.flatMap((run) => run.rows.filter((other) => other.task === row.task));
  const [runs, trials] = [find("#viewer-run"), find("#viewer-trial")];
  find("#viewer-title").textContent = row.task.id;
  fillOptions(runs, rows.map((r, i) => [`${r.run.name}: won ${r.wins} of ${r.scored}`, i]));
  runs.selectedIndex = rows.indexOf(row);
  runs.onchange = () => openTask(rows[runs.selectedIndex]);
  fillOptions(trials, row.trials.map((t, i) => [`${t.number}, ${outcomeWords(t)}`, i]));
  trials.selectedIndex = row.trials.indexOf(trial);
  trials.parentElement.hidden = !trial;
  trials.onchange = () => showTrial(row, row.trials[trials.selectedIndex]);
  if (!viewer.open) viewer.showModal();
  showTrial(row, trial);
}

async function showTrial(row, trial) {
  const body = find("#viewer-body");
  const request = ++latestRequest;
  if (!trial) {
    const why = row.run.hasTranscripts ? "No trial was played." : "These results have no transcripts.";
    body.replaceChildren(make("aside", {}, aboutTask(row.task)), make("p", {}, why));
    return;
  }
  body.replaceChildren();
  pieces ??= unpack("pieces");
  const [texts, block] = await Promise.all([pieces, unpack(`block-${trial.block}`)]);
  if (request !== latestRequest) return;
  const record = block[trial.place];
  body.replaceChildren(
    make("aside", {}, verdict(trial, record), aboutTask(row.task, record)),
    make("ol", { className: "transcript" }, conversation(row.task, record, texts)),
  );
}

const tag = (text, kind = "") => make("span", { className: `tag ${kind}` }, text);
const spaced = (name) => name.replaceAll("_", " ");
const userMessages = (record) => record.events.filter((event) => event.type === "user");
const toldAt = (record, position) =>
  userMessages(record).findIndex((message) => message.revealed.includes(position)) + 1;

function verdict(trial, record) {
  const words = trial.outcome === "errored" ? "errored, and not scored" : outcomeWords(trial);
  const reasons = [...record.reasons, record.error].filter(Boolean);
  // Every second part of a reason is in backticks.
  const withCode = (text) => text.split(/(`[^`]+`)/).map((p, i) => (i % 2 ? make("code", {}, p) : p));
  return make(
    "div",
    { className: `verdict ${tone(trial)}` },
    make("b", {}, words[0].toUpperCase() + words.slice(1)),
    make("ul", {}, reasons.map((reason) => make("li", {}, withCode(reason)))),
    make("small", {}, `Stop reason: ${spaced(record.stop)}`),
    record.shared && tag("shared connection", "warn"),
  );
}

function aboutTask(task, record) {
  if (!task.constraints) return [];
  const section = (title, content) => [make("h3", {}, title), content];
  const unlisted = task.answers - task.titles.length;
  const answers = task.titles.join(" · ") + (unlisted ? ` · and ${unlisted} more` : "");
  const findings = task.findings.map(([code, text]) => make("li", {}, tag(code, "warn"), ` ${text}`));
  const constraints = task.constraints.map((constraint, i) => constraintRow(constraint, i, record));
  return [
    section("Constraints", make("ul", { className: "constraints" }, constraints)),
    section(task.events.length ? "Answers after the last event" : "Answers", make("p", {}, answers || "None: the agent must abstain.")),
    section("Scored policies", make("p", {}, task.policies.join(", ") || "None")),
    findings.length ? section("Lint findings", make("ul", {}, findings)) : [],
  ].flat();
}

function constraintRow([reveal, text, fallback, ...lifetime], position, record) {
  const moment = record && toldAt(record, position);
  const go = () => find(`#message-${moment}`).focus();
  const when = moment
    ? make("button", { className: "link", onclick: go }, `revealed in the user's message ${moment}`)
    : "never revealed";
  return make(
    "li",
    {},
    [tag(reveal), " ", make("code", {}, fallback ? `${text} else ${fallback}` : text), " ", ...lifetime.flatMap((words) => [tag(words), " "])],
    record?.broken.includes(position) && tag("broken", "lost"),
    record && make("small", {}, when),
  );
}

function conversation(task, record, texts) {
  let count = 0;
  let stage = 0;
  return record.events.flatMap((event) => {
    if (event.type === "tool") return toolCall(event, texts);
    const message = make("li", { className: `message ${event.type}` });
    const text = make("p", {}, event.text);
    if (event.type === "agent") {
      message.append(make("small", {}, "Agent"), text);
      return message;
    }
    count += 1;
    const fresh = event.revealed.filter((position) => toldAt(record, position) === count);
    Object.assign(message, { id: `message-${count}`, tabIndex: -1 }).append(
      make("small", {}, `User, message ${count}`),
      text,
      ...(event.verdict ? [tag(VERDICTS[event.verdict][1], VERDICTS[event.verdict][0])] : []),
      ...(event.asked.length ? [tag(`asked about ${event.asked.map(spaced).join(", ")}`)] : []),
      ...fresh.map((position) => tag(`reveals ${task.constraints[position][1]}`, "reveal")),
      ...event.relaxed.map((position) => tag(`falls back on ${task.constraints[position][2]}`, "reveal")),
      ...event.told.map((fact) => tag(`tells ${spaced(fact)}`)),
    );
    const happened = task.events.slice(stage, event.stage).map((words, i) =>
      make("li", { className: "event" }, tag(`event ${stage + i + 1}`, "warn"), " ", make("code", {}, words)),
    );
    stage = event.stage;
    return [message, ...happened];
  });
}

function toolCall(event, texts) {
  const call = `${event.error ? "error: " : ""}${event.name} ${event.arguments}`;
  const lines = event.result.map((piece) => make("div", {}, texts[piece]));
  return make(
    "li",
    { className: event.error ? "tool code lost" : "tool code" },
    make("details", {}, make("summary", {}, call), make("div", { className: "result" }, lines)),
  );
}

find("#close").onclick = () => viewer.close();
viewer.onmousedown = (event) => event.target === viewer && viewer.close();
