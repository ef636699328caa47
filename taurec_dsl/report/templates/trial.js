// One trial: its verdict with the values behind it, its task, and its conversation.
const VERDICTS = {
  accepted: ["accepts the offer", "won"],
  refused: ["turns the offer down", "lost"],
  out_of_patience: ["out of patience", "warn"],
  which_one: ["asks which one", "warn"],
};

const section = (title, ...content) => [make("h3", {}, title), content];
const userMessages = (record) => record.events.filter((event) => event.type === "user");
const firstMessage = (record, test) => userMessages(record).findIndex(test) + 1;
const toldAt = (record, position) => firstMessage(record, (message) => message.revealed.includes(position));
// Every second part of a reason is in backticks.
const withCode = (text) => text.split(/(`[^`]+`)/).map((part, i) => (i % 2 ? make("code", {}, part) : part));

function messageLink(text, number) {
  const onclick = ({ target }) => find(`[data-message="${number}"]`, target.closest(".pane")).focus();
  return make("button", { className: "link", onclick }, `${text} in the user's message ${number}`);
}

function verdict(trial, record) {
  const words = trial.outcome === "errored" ? "errored, and not scored" : outcomeWords(trial);
  const reasons = [...record.reasons, record.error].filter(Boolean);
  return make(
    "div",
    { className: `verdict ${tone(trial)}` },
    make("b", {}, words[0].toUpperCase() + words.slice(1)),
    make("ul", {}, reasons.map((reason) => make("li", {}, withCode(reason)))),
    make("small", {}, `Stop reason: ${spaced(record.stop)}`),
    record.notes.map((note) => [tag(note, "warn"), " "]),
  );
}

/** A table of what was picked beside what was missed, over the values that decided the trial. */
function valuesTable({ items, isBest, wasOffered, answers }, groups) {
  const columns = [0, 1].filter((column) => items[column]);
  const kind = isBest ? "The best, missed" : answers > 1 ? `Missed: one of ${counted(answers, "answer")}` : "The answer, missed";
  const roles = ["Picked", kind + (wasOffered ? ", though offered" : "")];
  const heads = columns.map((i) => make("th", {}, make("small", {}, roles[i]), items[i][0], make("small", {}, items[i][1])));
  const line = ([name, ...values], isBroken) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, make("code", {}, name)),
      values.length === 1
        ? make("td", { colSpan: columns.length }, values[0])
        : columns.map((i) => make("td", { className: isBroken && i === 0 ? "lost" : "" }, values[i])),
    );
  const rows = new Map();
  for (const [values, isBroken] of groups) {
    for (const row of values) if (!rows.has(row[0])) rows.set(row[0], line(row, isBroken));
  }
  return (
    columns.length > 0 &&
    make("table", { className: "values" }, make("thead", {}, make("tr", {}, make("td"), heads)), make("tbody", {}, [...rows.values()]))
  );
}

function whyLost(run, trial, record) {
  const { evidence, broken } = record;
  if (!evidence) return [];
  const constraints = Object.entries(evidence.constraints).map(([i, rows]) => [rows, broken.includes(Number(i))]);
  const groups = [...constraints, ...evidence.policies].sort((a, b) => b[1] - a[1]);
  const words = (name) => make("blockquote", { className: "policy" }, tag(name, "lost"), " ", run.policies.get(name));
  return [trial.broke.map(words), valuesTable(evidence, groups)];
}

function aboutTask(run, task, record) {
  if (!task.constraints) return [];
  const unlisted = task.answers - task.titles.length;
  const answers = task.titles.join(" · ") + (unlisted ? ` · and ${unlisted} more` : "");
  const list = (className, entries) => make("ul", { className }, entries.map((entry) => make("li", {}, entry)));
  const events = task.events.map((words, i) => [
    tag(`event ${i + 1}`, "warn"),
    " ",
    make("code", {}, words),
    record && i >= record.stage && make("small", {}, "The trial ended before it."),
  ]);
  const policies = task.policies.map((name) => make("details", {}, make("summary", {}, name), run.policies.get(name)));
  return [
    section("Constraints", list("constraints", task.constraints.map((c, i) => aboutConstraint(c, i, record)))),
    events.length > 0 && section("Events", list("events", events)),
    section(events.length ? "Answers after the last event" : "Answers", make("p", {}, answers || "None: the agent must abstain.")),
    section("Scored policies", policies.length ? policies : make("p", {}, "None")),
    task.findings.length > 0 && section("Lint findings", list("", task.findings.map(([code, text]) => [tag(code, "warn"), ` ${text}`]))),
  ];
}

function aboutConstraint(constraint, position, record) {
  const { reveal, text, fallback, lifetime = [] } = constraint;
  const moment = record && toldAt(record, position);
  const clue = (kind) => {
    const said = record && firstMessage(record, (message) => message.clues.some(([i, k]) => i === position && k === kind));
    const when = said ? messageLink("said", said) : record && "never said";
    return constraint[kind] && make("p", { className: "clue" }, tag(kind, "clue"), " ", make("q", {}, constraint[kind]), " ", when);
  };
  return [
    [tag(reveal), " ", make("code", {}, fallback ? `${text} else ${fallback}` : text), " ", lifetime.map((words) => [tag(words), " "])],
    record?.broken.includes(position) && tag("broken", "lost"),
    record && make("small", {}, moment ? messageLink("revealed", moment) : "never revealed"),
    ["cue", "hint"].map(clue),
  ];
}

/** A message's text, with these sentences marked where it has them. */
function marking(text, sentences) {
  for (const sentence of sentences) {
    const start = text.toLowerCase().indexOf(sentence.toLowerCase());
    if (start < 0 || text.toLowerCase().length !== text.length) continue;
    const end = start + sentence.length;
    return [marking(text.slice(0, start), sentences), make("mark", {}, text.slice(start, end)), marking(text.slice(end), sentences)];
  }
  return text;
}

function userMessage(task, record, event, number) {
  const about = (position) => task.constraints[position] ?? {};
  const sentences = event.clues.map(([position, kind]) => about(position)[kind]?.trim()).filter(Boolean);
  const message = make(
    "li",
    { className: "message user", tabIndex: -1 },
    make("small", {}, `User, message ${number}`),
    make("p", {}, marking(event.text, sentences)),
    event.verdict && tag(...VERDICTS[event.verdict]),
    event.asked.length > 0 && tag(`asked about ${event.asked.map(spaced).join(", ")}`),
    event.revealed.filter((i) => toldAt(record, i) === number).map((i) => tag(`reveals ${about(i).text}`, "reveal")),
    event.relaxed.map((i) => tag(`falls back on ${about(i).fallback}`, "reveal")),
    event.withdrawn.map((i) => tag(`takes back ${about(i).text}`, "warn")),
    event.clues.map(([i, kind]) => tag(`${kind} for ${about(i).text}`, "clue")),
    event.followed_up.length > 0 && tag("cue followed up", "won"),
    event.told.map((fact) => tag(`tells ${spaced(fact)}`)),
  );
  message.dataset.message = number;
  return message;
}

function conversation(task, record, texts) {
  let count = 0;
  let stage = 0;
  const entries = record.events.map((event) => {
    if (event.type === "tool") return toolCall(event, texts);
    if (event.type === "agent") {
      return make("li", { className: "message agent" }, make("small", {}, "Agent"), make("p", {}, event.text));
    }
    const happened = task.events
      .slice(stage, event.stage)
      .map((words, i) => make("li", { className: "event" }, tag(`event ${stage + i + 1}`, "warn"), " ", make("code", {}, words)));
    stage = event.stage;
    return [userMessage(task, record, event, ++count), happened];
  });
  return make("ol", { className: "transcript" }, entries);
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
