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
      html("tr", head("row", "Fraud"), [
        cell("true_positives", "caught", true),
        cell("false_negatives", "missed", false),
      ]),
      html("tr", head("row", "Legitimate"), [
        cell("false_positives", "false alarms", false),
        cell("true_negatives", "cleared", true),
      ]),
    ),
    note("From the same test, at the threshold set in training."),
    rescaling && note(rescaling),
  );
}

function performanceCards({ figures, confusion, rescaling, curve, calibration, dots_are_weighted }) {
  const marker = svg("circle.tried", { r: 9 });
  const moved =
    "The threshold has changed since this test. For today's precision and recall, see the costs.";
  const stats = figures
    ?.filter(([name]) => calibration || name !== "calibration error")
    .map(([name, value, interval]) => stat(value, name, interval));
  return [
    card(
      "wide",
      "How far to trust it",
      stats && html("div.stats", stats),
      stats && report.threshold_moved && html("p", html("b", moved)),
      report.problems.map((problem) => html("p", html("b", "Note: "), problem)),
      note(report.how_tested, stats && " At the threshold set in training, with 95% intervals."),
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
    curve && thresholdCard(curve, marker),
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
      list("Towards fraud", raising),
      lowering.length > 0 && list("Away from fraud", lowering),
    ),
    note(
      `What each adds to a score where it occurs, in ${basis.filter(Boolean).join(" and ")}. `,
      "Common ones rank above rare ones of the same weight.",
    ),
  );
}

function modelView() {
  const [frauds, others] = report.trained_on.map(whole);
  const facts = {
    Version: report.model,
    Threshold: report.decision,
    "Trained on": `${frauds} fraudulent and ${others} legitimate ${plural()}`,
    Reads: report.reads.join(", "),
    ...(report?.kind === "enron" && { Fraud: "Here it means of interest, which is not guilt." }),
    ...(report.is_vote && { Scores: "Shares of votes, not probabilities, so not calibrated." }),
  };
  const lines = Object.entries(facts).map(([name, text]) => [html("dt", name), html("dd", text)]);
  const fictional = note(
    "The demo's listings are fictional and say nothing of accuracy, so no figures are given. For ",
    "your own model, this part has the curves, the confusion matrix and the cost of each threshold.",
  );
  return html(
    "div.board",
    report.performance
      ? performanceCards(report.performance)
      : card("wide", "How far to trust it", fictional),
    patternsCard(report.patterns),
    card("wide", "About this model", html("dl.fields", lines)),
  );
}

if (!site.live) addPage("model", { tab: "Model", place: 60, build: modelView });
