// The result of `compare`: the models side by side.

const COMPARED = {
  average_precision: "Average precision",
  roc_auc: "ROC AUC",
  f1: "F1",
  precision: "Precision",
  recall: "Recall",
};
const COMPARED_COUNTS = ["true_positives", "false_positives", "false_negatives"];

// Only weights give a count a fraction.
const isRescaled = (model) =>
  model.rescaled || [...COMPARED_COUNTS, "true_negatives"].some((name) => model[name] % 1);

function intervalBar(model, key) {
  if (model[key] === null) return "";
  const [low, high] = model.intervals[key] ?? [model[key], model[key]];
  return html("span.interval", { "--low": low, "--high": high, "--at": model[key] });
}

function comparisonTable(models, key) {
  const figure = (model, name) => [
    html(name === key ? "b" : "span", fixed(model[name])),
    html("small", model.intervals[name]?.map(fixed).join("–")),
  ];
  const rows = [...models]
    .sort((a, b) => (b[key] ?? -1) - (a[key] ?? -1))
    .map((model) =>
      tableRow(
        [
          html("bdi", model.name),
          intervalBar(model, key),
          ...Object.keys(COMPARED).map((name) => figure(model, name)),
          ...COMPARED_COUNTS.map((name) => (model[name] === null ? "" : whole(model[name]))),
        ],
        model.name === "default" ? "now" : "",
      ),
    );
  const names = [`${COMPARED[key]}, 0 to 1`, ...Object.values(COMPARED)];
  return table(["Model", ...names, "Caught", "False alarms", "Missed"], rows);
}

function compareView() {
  const { models, protocol } = report.comparison;
  const place = html("div", comparisonTable(models, "average_precision"));
  const change = (event) => refill(place, comparisonTable(models, event.target.value));
  const options = Object.entries(COMPARED).map(([value, name]) => html("option", { value }, name));
  const ranking = html("label.note", "Rank by ", html("select", { change }, options));
  return html(
    "div.board",
    html(
      "section.card.wide.compared",
      html("div.heading", html("h2", "The models side by side"), ranking),
      place,
      models.some(isRescaled) &&
        note("Caught, false alarms and missed are rescaled by weights, not numbers of rows."),
      note(
        protocol,
        " Ranges are 95% intervals: where they overlap much, the order may be luck. The row ",
        "“default” is fraudlang's own method, fitted anew for this comparison.",
      ),
    ),
  );
}

if (report?.comparison) addPage("compare", { tab: "Compare", place: 80, build: compareView });
