// Setting the review and block thresholds, once their effect has been seen.

// Each way has a name and its fields: [the goal's key, a label, what a typed 1 stands for].
const REVIEW_WAYS = {
  costs: [
    "From costs",
    ["miss_cost", "Cost of a miss", 1],
    ["false_alarm_cost", "Cost of a false alarm", 1],
  ],
  precision: ["For a precision", ["precision", "Precision, %", 100]],
  recall: ["For a recall", ["recall", "Recall, %", 100]],
  share: ["For a share to review", ["review_share", "Share to review, %", 100]],
  score: ["At a score", ["threshold", "Review above", 1]],
  same: ["As it is"],
};
const BLOCK_WAYS = {
  same: ["As it is"],
  precision: ["For a precision", ["block_precision", "Precision of blocks, %", 100]],
  score: ["At a score", ["block", "Block above", 1]],
  never: ["Never block"],
};

// A menu of ways, and the fields of the chosen one.
function wayChooser(name, ways) {
  const menu = html("select", { change: () => choose(menu.value) }, optionsOf(titlesOf(ways)));
  const [line, labelled] = [html("div.form-line"), labelledField(name, menu)];
  let inputs = [];
  function choose(way, value = null) {
    menu.value = way;
    while (labelled.nextSibling) labelled.nextSibling.remove();
    inputs = ways[way].slice(1).map(([key, label, scale]) => {
      const max = key.endsWith("cost") ? null : scale;
      const min = key === "threshold" ? -1 : 0;
      const input = html("input", { type: "number", step: "any", required: "", min, max, value });
      line.append(labelledField(label, input));
      return () => [key, input.valueAsNumber / scale];
    });
  }
  line.append(labelled);
  choose(menu.value);
  return { line, menu, choose, read: () => Object.fromEntries(inputs.map((read) => read())) };
}

function thresholdEffects({ review, block, scores, said }) {
  const isTested = "recall" in review[0];
  const line = (name, effect, classes) => {
    const { threshold, above, precision = null, recall = null, review_share = null } = effect;
    const isOff = threshold === null;
    const figures = isTested ? [precision, recall, review_share].map(percent) : [];
    const cells = [...figures, whole(above)].map((text) => (isOff ? "" : text));
    return tableRow([name, isOff ? "never" : thresholdText(threshold), ...cells], classes);
  };
  const rows = Object.entries({ Review: review, Block: block }).flatMap(([name, [now, then]]) => [
    line(`${name}, now`, now),
    now.threshold !== then.threshold && line(`${name}, new`, then, "now"),
  ]);
  const names = [...(isTested ? ["Precision", "Recall", "Share"] : []), `Of the latest ${whole(scores)}`];
  const isLow = block[1].threshold !== null && block[1].threshold < review[1].threshold;
  return [
    html("p", html("b", said)),
    table(["", "Above", ...names], rows),
    note(
      isTested && `Precision, recall and share are from held-out ${plural()}. `,
      "The last column counts this version's latest scores by their risk, whatever rules say.",
    ),
    isLow && problemLine("The block threshold is the lower one: all above it is blocked, not reviewed."),
  ];
}

// Gives the card, and a function that tries a review threshold in it.
function thresholdFormCard(model) {
  const { costs, ...withoutCosts } = REVIEW_WAYS; // a share of votes is no probability
  const review = wayChooser("Review threshold", report.is_vote ? withoutCosts : REVIEW_WAYS);
  const block = wayChooser("Block threshold", BLOCK_WAYS);
  const [result, refusal, version] = [html("div.stacked", { id: "effect" }), html("div"), report.model];
  let edits = 0;
  const changed = () => (edits++, refill(result));
  const preview = () =>
    orSayWhy(result, async () => {
      const blocking = block.menu.value === "never" ? { block: 1 } : block.read();
      const [wish, tried] = [{ model, version, goal: review.read(), ...blocking }, ++edits];
      const effects = await tell("model/try-thresholds", wish);
      if (tried !== edits || !result.isConnected) return;
      const set = () => tell("model/set-thresholds", wish).then(showPage);
      refill(result, thresholdEffects(effects), isLead() && [
        workButton("Set the thresholds", refusal, set, "primary"),
        refill(refusal),
        note("The queue follows the review threshold at once. Only new records are blocked."),
      ]);
    });
  const form = html(
    "form.stacked",
    { input: changed, submit: (event) => (event.preventDefault(), preview()) },
    review.line,
    block.line,
    html("button", "Show the effect"),
  );
  const shown = card("wide", isLead() ? "Change the thresholds" : "Try other thresholds", form, result);
  function tryOut(threshold) {
    review.choose("score", String(threshold));
    form.requestSubmit();
    shown.scrollIntoView({ block: "start" });
  }
  return [shown, tryOut];
}
