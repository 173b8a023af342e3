// The model: how far to trust it, and what it goes by.

function confusionCard(counts, rescaling) {
  const cell = (key, name, good) =>
    html(`td.${good ? "right" : "wrong"}`, html("b", whole(counts[key])), html("span", name));
  const head = (scope, name) => html("th", { scope }, name);
  return card(
    "",
    "Confusion matrix",
    html(
      "table.confusion",
      html("tr", html("td"), head("col", "Flagged"), head("col", "Passed")),
      html("tr", head("row", capitalised(classWords().are)), [
        cell("true_positives", "caught", true),
        cell("false_negatives", "missed", false),
      ]),
      html("tr", head("row", capitalised(classWords().other)), [
        cell("false_positives", "false alarms", false),
        cell("true_negatives", "cleared", true),
      ]),
    ),
    note("From the same test, at the threshold set in training."),
    rescaling && note(rescaling),
  );
}

// Why the table of costs gives the threshold in use other figures than the test does.
function twoFigures(figures, curve) {
  if (!curve) return null;
  const [, precision, recall] = curve.current;
  const tested = Object.fromEntries(figures);
  const isSame = tested.precision === fixed(precision) && tested.recall === fixed(recall);
  if (isSame && !report.threshold_moved) return null;
  const table = `a precision of ${percent(precision)} and a recall of ${percent(recall)}`;
  if (report.threshold_moved) {
    const today = ` Today's has ${table}, as in the table of costs.`;
    return html("p", html("b", "The threshold has changed since this test."), today);
  }
  const why =
    report.kind === "text"
      ? "Here each fold was scored and flagged by what was learned without it. There the final " +
        "threshold meets the same events that it was tuned on. Expect the figures here."
      : "It pools close scores into bands, so the figures here are the exact ones.";
  return note(`The table of costs gives this threshold ${table}. ${why}`);
}

function performanceCards(performance, offer) {
  const { figures, confusion, rescaling, curve, calibration, dots_are_weighted } = performance;
  const marker = svg("circle.tried", { r: 9 });
  const stats = figures
    ?.filter(([name]) => calibration || name !== "calibration error")
    .map(([name, value, interval]) => stat(value, name, interval));
  return [
    card(
      "wide",
      "How far to trust it",
      stats && html("div.stats", stats),
      report.problems.map((problem) => html("p", html("b", "Note: "), problem)),
      note(report.how_tested, stats && " At the threshold set in training, with 95% intervals."),
      stats && twoFigures(figures, curve),
    ),
    curve &&
      card(
        "",
        "Precision and recall",
        precisionRecallChart(curve, marker),
        note("The dot is the threshold in use. The ring follows the slider below."),
      ),
    calibration &&
      card(
        "",
        "Calibration",
        calibrationChart(calibration),
        note(
          "On the dashed line, scores come true as often as they say. From the left, the dots ",
          `hold ${calibration.map((bin) => whole(bin.rows)).join("; ")} ${plural()}`,
          dots_are_weighted ? ", each counted by its weight." : ".",
        ),
      ),
    confusion && confusionCard(confusion, rescaling),
    curve && thresholdCard(curve, marker, offer),
  ];
}

function patternsCard({ events, from_training, raising, lowering }) {
  const title = "The strongest patterns";
  if (!raising.length && !lowering.length) {
    return card("wide", title, note(`They appear once more ${plural()} are scored.`));
  }
  const most = largest([...raising, ...lowering].map((pattern) => pattern.mean));
  const list = (heading, patterns) =>
    table(
      [heading, "Seen in", "", report.is_vote ? "Mean share" : "Mean log-odds"],
      patterns.map(({ name, detail, events, mean }) => {
        const what = [html("bdi", name), " ", html("bdi.source", detail)];
        return tableRow([what, whole(events), leaning(mean, most), signed(mean)]);
      }),
    );
  const scored = events - from_training;
  const basis = [
    scored && `${counted(scored)} from the queue and the latest scores`,
    from_training && `${counted(from_training)} from the training file`,
  ];
  return card(
    "wide.patterns",
    title,
    html(
      "div.pair",
      list(report.kind === "enron" ? "Raises the score" : "Towards fraud", raising),
      lowering.length > 0 && list(report.kind === "enron" ? "Lowers the score" : "Away from fraud", lowering),
    ),
    note(
      `What each adds to a score where it occurs, in ${basis.filter(Boolean).join(" and ")}. `,
      "Common ones rank above rare ones of the same weight.",
    ),
  );
}

function unscoredCard() {
  const { unscored, counts, latest_only } = report;
  const line = ({ source, id, key, status }) =>
    tableRow([
      [linkTo("record", { source, id, key }, html("bdi", id)), " ", html("bdi.source", source)],
      html("bdi", status),
    ]);
  return card(
    "wide.worded.unscored",
    `${counted(counts.unscored)} could not be scored`,
    table([capitalised(noun()), "Why"], unscored.map(line)),
    latest_only && note(`Among the latest ${whole(latest_only)} records.`),
    counts.unscored > unscored.length && note(`The latest ${whole(unscored.length)} are listed.`),
  );
}

// `offer(threshold)` gives the means to set one. `controls` are cards that follow the figures.
function modelCards(offer, controls) {
  const [frauds, others] = report.trained_on.map(whole);
  const facts = {
    Version: report.model,
    Threshold: report.decision,
    "Trained on":
      report.kind === "enron"
        ? `${frauds} people of interest and ${others} others`
        : `${frauds} fraudulent and ${others} legitimate ${plural()}`,
    Reads: report.reads.join(", "),
    ...(report.kind === "enron" && { "Of interest": "That is not guilt." }),
    ...(report.is_vote && { Scores: "Shares of votes, not probabilities, so not calibrated." }),
  };
  const lines = Object.entries(facts).map(([name, text]) => [html("dt", name), html("dd", text)]);
  const fictional = note(
    "The demo's listings are fictional and say nothing of accuracy, so no figures are given. For ",
    "your own model, this part has the curves, the confusion matrix and the cost of each threshold.",
  );
  return [
    report.performance
      ? performanceCards(report.performance, offer)
      : card("wide", "How far to trust it", fictional),
    controls,
    patternsCard(report.patterns),
    report.unscored.length > 0 && unscoredCard(),
    card("wide", "About this model", html("dl.fields", lines)),
  ];
}

if (!site.live) {
  const build = () => html("div.board", modelCards(thresholdCommand));
  addPage("model", { tab: "Model", place: 60, build });
}
