// Charts whose two axes both run from 0 to 1.

const plotX = (share) => 52 + 392 * share;
const plotY = (share) => 262 - 248 * share;
const plotPath = (points) => `M${points.map(([x, y]) => `${plotX(x)} ${plotY(y)}`).join("L")}`;
const plotLine = (x1, y1, x2, y2) => plotPath([[x1, y1], [x2, y2]]);

function chart(description, across, up, ...parts) {
  const grid = [0, 0.25, 0.5, 0.75, 1].map((tick) => [
    svg("path.rule", { d: plotLine(0, tick, 1, tick) + plotLine(tick, 0, tick, 1) }),
    svg("text", { x: plotX(tick), y: plotY(0) + 17 }, `${100 * tick}%`),
    svg("text.end", { x: plotX(0) - 7, y: plotY(tick) + 4 }, `${100 * tick}%`),
  ]);
  return svg(
    "svg.chart",
    { viewBox: "0 0 464 304", role: "img", "aria-label": description },
    grid,
    svg("text.axis", { x: plotX(0.5), y: 299 }, across),
    svg("text.axis", { transform: `translate(11 ${plotY(0.5)}) rotate(-90)` }, up),
    parts,
  );
}

const dot = (classes, x, y, r, ...parts) =>
  svg(`circle.${classes}`, { cx: plotX(x), cy: plotY(y), r }, parts);

function precisionRecallChart({ points, current, fraud_share }, marker) {
  // In steps, since a straight line between two thresholds promises what none delivers.
  const steps = points.flatMap(([, precision, recall], place) => [
    [points[place - 1]?.[2] ?? 0, precision],
    [recall, precision],
  ]);
  return chart(
    "Precision against recall. The table of thresholds gives the figures.",
    `Recall: the share of ${classWords().mass} flagged`,
    `Precision: the share of flags that are ${classWords().are}`,
    svg("path.area", { d: `${plotPath([[0, 0], ...steps, [1, 0]])}z` }),
    svg("path.guide", { d: plotLine(0, fraud_share, 1, fraud_share) }),
    svg("text.start", { x: plotX(0) + 6, y: plotY(fraud_share) - 5 }, "guessing"),
    svg("path.curve", { d: plotPath(steps) }),
    current[1] !== null && dot("current", current[2], current[1], 5),
    marker,
  );
}

function calibrationChart(bins) {
  const most = largest(bins.map((bin) => bin.rows));
  const told = (bin) =>
    `${counted(bin.rows)} scored about ${percent(bin.score)}, and ${percent(bin.fraud)} were ${classWords().are}`;
  const dots = bins.map((bin) =>
    dot("bin", bin.score, bin.fraud, 3.5 + 5 * Math.sqrt(bin.rows / most), svg("title", told(bin))),
  );
  return chart(
    bins.map(told).join("; "),
    "Mean score",
    `The share that was ${classWords().are}`,
    svg("path.guide", { d: plotLine(0, 0, 1, 1) }),
    svg("path.curve", { d: plotPath(bins.map((bin) => [bin.score, bin.fraud])) }),
    dots,
  );
}
