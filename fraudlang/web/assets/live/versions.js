// A model's versions: retraining, comparing, and choosing the live one.

const RETRAINING_POLL = 1500; // milliseconds

function testsSideBySide(tests) {
  const [first] = Object.values(tests);
  const rows = first.figures.map(([name], place) =>
    tableRow([
      name,
      ...Object.values(tests).map(({ figures }) => [figures[place][1], html("small", figures[place][2])]),
    ]),
  );
  return html("div.beside", table(["", ...Object.keys(tests)], rows));
}

const testSize = ({ rows, frauds }) => `${counted(rows)} (${whole(frauds)} ${classWords().many})`;

function versionComparison(shown, live) {
  const { comparison, test } = shown;
  const isPaired = Boolean(comparison?.new);
  const withLive = isPaired && comparison.with === live.version;
  // A version that the live one was set beside, when that was trained.
  const reverse = live.comparison?.new && live.comparison.with === shown.version && live.comparison;
  const paired = (other, theirs, ours) => [
    testsSideBySide({ [other]: theirs, "This version": ours }),
    note(`On the same ${testSize(ours)}, which neither was fitted to. With 95% intervals.`),
  ];
  if (!shown.live && withLive) return paired("The live one", comparison.old, comparison.new);
  if (!shown.live && reverse) return paired("The live one", reverse.new, reverse.old);
  if (shown.live) return isPaired && paired(comparison.with, comparison.old, comparison.new);
  return (
    test &&
    live.test && [
      testsSideBySide({ "The live one": live.test, "This version": test }),
      note(
        `Each on its own test, of ${testSize(live.test)} and of ${testSize(test)}. `,
        "Each at the threshold set in its training. ",
        "A difference may lie in those records, and not in the versions.",
      ),
    ]
  );
}

function versionEntry(model, shown, live) {
  const { version, test, held_back } = shown;
  const makeLive = () => tell("model/make-live", { model, version }).then(showPage);
  const figures = test?.figures
    .filter(([name]) => ["precision", "recall", "average precision"].includes(name))
    .map(([name, value]) => `${name} ${value}`);
  const compared = versionComparison(shown, live);
  const summary = shown.live ? "Beside the one that it replaced" : "Beside the live one";
  return html(
    "li.version",
    html(
      "div",
      html("b", html("bdi", version)),
      shown.live && html("span.chip.legitimate", "live"),
      held_back && !shown.live && html("span.chip.fraud", "held back"),
      html("p", shown.decision),
      note(
        `Trained ${moment(shown.trained_at)}. `,
        test && `At the threshold set in training: ${figures.join(", ")}, on ${testSize(test)}.`,
      ),
      held_back && html("p", html("b", "Why it was held back: "), held_back),
    ),
    isLead() && !shown.live && askingButton("Make live", "With its own thresholds?", makeLive),
    compared && html("details", html("summary", summary), compared),
  );
}

function retrainingText({ state, author, started_at, version, problem }) {
  const outcome = {
    running: "is running. It takes a few minutes, and you may leave this page.",
    live: `made ${version}, which went live.`,
    "held back": `made ${version}, which was held back as worse.`,
    unchanged: "gave the same model again.",
    stopped: "was stopped.",
    failed: `failed. ${problem}`,
  }[state];
  return `The retraining that ${author} began on ${moment(started_at)} ${outcome}`;
}

function retrainingPart(model, first) {
  const [place, refusal] = [html("div.stacked", { id: "retraining" }), html("div")];
  let timer;
  async function look() {
    if (!place.isConnected) return;
    // A restart of the service must not end the watch.
    const found = await ask("model/retraining", { model }).catch(() => undefined);
    if (!place.isConnected) return;
    if (found === undefined || found?.state === "running") return watch();
    showPage();
  }
  function watch() {
    clearTimeout(timer);
    timer = setTimeout(look, RETRAINING_POLL);
  }
  function show(retraining) {
    const isRunning = retraining?.state === "running";
    const act = async () => {
      await tell(isRunning ? "model/stop-retraining" : "model/retrain", { model });
      const found = await ask("model/retraining", { model });
      if (place.isConnected) show(found);
    };
    const tone = retraining?.state === "failed" ? "problem-line" : "";
    refill(
      place,
      retraining && html(`p.${tone}`, { role: "status" }, retrainingText(retraining)),
      isLead() && workButton(isRunning ? "Stop retraining" : "Retrain from the verdicts", refusal, act),
      refill(refusal),
      isLead() && note("The new version goes live by itself, unless it tests clearly worse."),
    );
    if (isRunning) watch();
    else clearTimeout(timer);
  }
  show(first);
  return place;
}

function versionsCard(model, { versions, retraining, can_retrain }) {
  const live = versions.find((shown) => shown.live) ?? versions[0];
  return card(
    "wide",
    "Versions",
    can_retrain ? retrainingPart(model, retraining) : note("This model learns from a file alone."),
    html("ul.entries", { id: "versions" }, versions.map((shown) => versionEntry(model, shown, live))),
  );
}
