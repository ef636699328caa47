// Drawing the page from its address.
const metrics = findAll("[name=metric]");

function showOnly(kind, value) {
  for (const part of findAll(`[data-${kind}]`)) part.hidden = part.dataset[kind] !== value;
}

function show() {
  state = stateIn(location.hash);
  const lacking = [];
  const metric = metrics.find(({ value }) => value === state.metric) ?? metrics[0];
  if (state.metric && metric?.value !== state.metric) lacking.push(`metric “${shown(state.metric)}”`);
  if (metric) {
    metric.checked = true;
    showOnly("metric", metric.value);
  }

  const named = index.runs.find(({ id }) => id === state.run);
  if (state.run && !named) {
    // Another run's trials must not pass for those that the link was about.
    lacking.push(`run “${shown(state.run)}”`);
    state = { ...without(KEYS), metric: state.metric };
  }
  const run = named ?? index.runs[0];
  const place = `${index.runs.indexOf(run)}`;
  showOnly("run", place);
  for (const select of findAll(".run-choice")) select.value = place;
  for (const line of findAll("[data-line]")) line.classList.toggle("chosen", line.dataset.line === place);
  listTasks(run);

  const row = run.rows.find(({ task }) => task.id === state.task);
  if (state.task && !row) lacking.push(`task “${shown(state.task)}” in ${run.name}`);
  viewer.isWanted = Boolean(row);
  lacking.push(...showViewer(row));
  const textContent = `This report has no ${lacking.join(" and no ")}, which the address names.`;
  for (const notice of findAll(".lacking")) Object.assign(notice, { hidden: !lacking.length, textContent });
}

for (const radio of metrics) radio.onchange = () => go({ metric: radio.value });
for (const select of findAll(".run-choice")) select.onchange = () => go({ run: index.runs[select.value].id });
for (const event of ["popstate", "hashchange", "pageshow"]) addEventListener(event, show);
show();
// A browser restores the place after a reload or Back, but knows none for a pasted link.
const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
if (isNewVisit && FILTERS.some((name) => state[name])) find("#tasks").scrollIntoView();
