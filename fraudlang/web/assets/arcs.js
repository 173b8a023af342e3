// A sentence's dependency tree, as arcs from each head to its dependent.

const ARC_STEP = 21;

// An arc rises one level above the highest of those that it spans.
function arcLevels(words) {
  const arcs = words
    .map(([, , relation, head, amount], word) => ({ relation, head, amount, word }))
    .filter((arc) => arc.head !== null && arc.relation !== "punct")
    .sort((a, b) => Math.abs(a.head - a.word) - Math.abs(b.head - b.word));
  const heights = words.map(() => 0);
  for (const arc of arcs) {
    const [first, last] = [Math.min(arc.head, arc.word), Math.max(arc.head, arc.word)];
    arc.level = 1 + largest(heights.slice(first, last));
    heights.fill(arc.level, first, last);
  }
  return arcs;
}

function arcDiagram(words) {
  const arcs = arcLevels(words);
  const most = largest(words.map((word) => word[4])) || 1;
  const floor = 16 + ARC_STEP * largest(arcs.map((arc) => arc.level));
  let width = 4;
  const centres = words.map(([word, tag, relation]) => {
    const label = relation === "punct" ? 0 : 6.2 * relation.length + 26;
    const room = Math.max(8.4 * visible(word).length + 12, 7 * tag.length + 8, label, 46);
    width += room;
    return width - room / 2;
  });
  const lines = arcs.map(({ head, word, level, amount }) => {
    const way = Math.sign(word - head);
    const [from, to, top] = [centres[head] + 5 * way, centres[word], floor - ARC_STEP * level];
    const d = `M${from} ${floor}V${top + 7}q0 -7 ${7 * way} -7H${to - 7 * way}
      q${7 * way} 0 ${7 * way} 7V${floor}`;
    return svg(
      `g.arc.${side(amount)}`,
      { "--size": Math.abs(amount) / most },
      svg("path", { d }),
      svg("path.tip", { d: `M${to - 4} ${floor - 5}h8l-4 8z` }),
    );
  });
  const labels = arcs.map(({ head, word, level, relation }) => {
    const x = (centres[head] + centres[word]) / 2 + 2 * Math.sign(word - head);
    return svg("text.relation", { x, y: floor - ARC_STEP * level - 4 }, relation);
  });
  const captions = words.map(([word, tag, , , amount], place) => [
    svg("text.spelling", { x: centres[place], y: floor + 20 }, word),
    svg("text.tag", { x: centres[place], y: floor + 35 }, tag),
    svg(`text.share.${side(amount)}`, { x: centres[place], y: floor + 51 }, signed(amount)),
  ]);
  const told = arcs.map((arc) => `${words[arc.word][0]}: ${arc.relation} of ${words[arc.head][0]}`);
  const size = { width: width + 4, height: floor + 58, role: "img", "aria-label": told.join("; ") };
  const frame = html(
    "div.scrolls",
    { tabindex: 0 },
    svg("svg.arcs", size, lines, labels, captions),
  );
  const caption = note("An arrow runs from a word to one that depends on it.");
  // Once it has a width, show the stretch that weighs most.
  requestAnimationFrame(() => {
    if (frame.scrollWidth <= frame.clientWidth) return;
    const inView = (left) => (_, word) =>
      centres[word] > left && centres[word] < left + frame.clientWidth - 30;
    const lefts = centres.map((centre, word) => (word ? (centres[word - 1] + centre) / 2 : 0));
    const weights = lefts.map((left) => sum(words.filter(inView(left)).map((word) => word[4])));
    frame.scrollLeft = lefts[weights.indexOf(Math.max(...weights))];
    caption.append(" Scroll sideways for the rest.");
  });
  return [frame, caption];
}
