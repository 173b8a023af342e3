// What each threshold costs in reviews and misses.

const shellWord = (text) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const thresholdCommand = (threshold) =>
  command(`fraudlang threshold --model ${shellWord(report.folder)} --threshold ${threshold}`);

function thresholdCard(curve, marker, offer) {
  const { points, current, choices, labels, fraud_share } = curve;
  const per = 10 ** Math.max(3, Math.ceil(Math.log10(50 / fraud_share)));
  // Rounded before they are added, so that each row's figures agree.
  const costs = ([, precision, recall, share]) => {
    const frauds = Math.round(per * fraud_share);
    const caught = Math.round(frauds * recall);
    const alarms = Math.round(per * share * (1 - (precision ?? 1)));
    // Rounding must not turn a few misses or alarms into a promise of none.
    const text = (count, happens) => (count === 0 && happens ? "<1" : whole(count));
    return [
      text(caught + alarms, share > 0),
      text(caught, recall > 0),
      text(alarms, (precision ?? 1) < 1),
      text(frauds - caught, recall < 1),
    ];
  };
  const rows = choices.map((point, place) => {
    const now = point[3] === current[3];
    const name = [labels[place], now && html("span.chip", "in use")];
    return tableRow(
      [name, ...costs(point), percent(point[1]), percent(point[2])],
      now ? "now" : "",
    );
  });
  const outcome = html("div.outcome");
  const tryOut = (point) => {
    const [reviews, caught, alarms, missed] = costs(point);
    const threshold = thresholdText(point[0]);
    marker.setAttribute("cx", plotX(point[2]));
    marker.setAttribute("cy", plotY(point[1] ?? 1));
    slider.setAttribute("aria-valuetext", `${threshold}: ${reviews} reviews, ${missed} missed`);
    refill(
      outcome,
      html(
        "p",
        ["Above ", html("b", threshold), ": ", html("b", `${reviews} reviews`)],
        [
          ` find ${caught} ${classWords().many}, with ${alarms} false alarms and `,
          html("b", `${missed} missed`),
          ".",
        ],
      ),
      offer(point[0]),
    );
  };
  const slider = html("input", {
    type: "range",
    max: points.length - 1,
    value: Math.max(
      0,
      points.findIndex((point) => point[3] >= current[3]),
    ),
    "aria-label": "Try another threshold",
    input: () => tryOut(points[slider.value]),
  });
  tryOut(current);
  const names = ["Threshold", "Reviews", "Caught", "False alarms", "Missed", "Precision", "Recall"];
  return card(
    "wide",
    `What each threshold costs, per ${counted(per)}`,
    html(
      "div.pair",
      table(names, rows),
      html(
        "div",
        html("h3", "Try another"),
        slider,
        html("div.ends", html("span", "fewer reviews"), html("span", "fewer misses")),
        outcome,
      ),
    ),
    note(
      `Where ${percent(fraud_share)} are ${classWords().are}. The curves and this table come from held-out `,
      `${plural()}. A calibration or a threshold chosen on those same ones looks a little too good.`,
    ),
  );
}
