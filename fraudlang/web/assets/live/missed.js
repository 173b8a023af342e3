// What the spot checks say of the fraud that was passed.

function missedEstimate({ share, count, checked, frauds, least, days, ...rest }) {
  const found = `${counted(frauds, "fraud")} in ${counted(checked, "spot check")}`;
  const range = ([, low, high], shown) => `${shown(low)} to ${shown(high)}`;
  const tooFew = checked < least ? `It takes ${least}.` : "They are too unevenly spread.";
  const estimate = share
    ? [
        html("b", `Missed fraud: about ${percent(share[0])}`),
        ` (${range(share, percent)}), or ${whole(count[0])} (${range(count, whole)}) of about `,
        `${whole(rest.passed)} records passed in ${days} days. From ${found}; 95% intervals.`,
      ]
    : [html("b", "Missed fraud: not enough spot checks yet."), ` So far ${found}. ${tooFew}`];
  return html(
    "p.missed",
    estimate,
    share && rest.uncovered > 0 &&
      ` About ${whole(rest.uncovered)} more are in sources with no check yet.`,
    rest.undecided > 0 && ` Drawn, but not judged yet: ${whole(rest.undecided)}.`,
  );
}
