// What cannot be read in each chart of a page, measured on the text that the browser laid out.
() => {
  const LEAST_FONT = 8;
  const LEAST_PLOT = 110;

  // Its corners on the screen, however it is turned, without the leading above and below.
  function corners(text) {
    const { x, y, width, height } = text.getBBox();
    const lead = 0.2 * Number.parseFloat(getComputedStyle(text).fontSize);
    const [top, bottom] = [y + lead, y + height - lead];
    const points = [
      [x, top],
      [x + width, top],
      [x + width, bottom],
      [x, bottom],
    ];
    return points.map((point) => new DOMPoint(...point).matrixTransform(text.getScreenCTM()));
  }

  // Two rectangles are apart if their shadows are, along one of their sides.
  function areApart(first, second) {
    const sides = [first, second].flatMap(([a, b, c]) => [
      [b.x - a.x, b.y - a.y],
      [c.x - b.x, c.y - b.y],
    ]);
    return sides.some(([dx, dy]) => {
      const [one, other] = [first, second].map((shape) => shape.map((p) => p.x * dx + p.y * dy));
      return Math.max(...one) <= Math.min(...other) || Math.max(...other) <= Math.min(...one);
    });
  }

  function faultsOf(chart) {
    const faults = [];
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("svg text")]
      .filter((text) => text.textContent.trim() && !text.closest(".hoverlayer"))
      .filter((text) => text.getBBox().width && getComputedStyle(text).opacity !== "0")
      .map((text) => ({ text, words: text.textContent, shape: corners(text) }));
    const isOutside = ({ x, y }) =>
      x < frame.left - 1 || x > frame.right + 1 || y < frame.top - 1 || y > frame.bottom + 1;
    labels.forEach(({ text, words, shape }, place) => {
      if (shape.some(isOutside)) faults.push(`clipped: ${words}`);
      const { a, b } = text.getScreenCTM();
      const size = Number.parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
      if (size < LEAST_FONT) faults.push(`tiny: ${words}`);
      const under = labels.slice(0, place).find((other) => !areApart(shape, other.shape));
      if (under) faults.push(`overprinted: ${words} / ${under.words}`);
    });
    for (const kind of [".xtick text", ".ytick text", ".legendtext"]) {
      const all = [...chart.querySelectorAll(kind)].map((text) => text.textContent).filter(Boolean);
      const twice = all.find((words, place) => all.indexOf(words) < place);
      if (twice) faults.push(`repeated: ${twice}`);
    }
    for (const side of "xy") {
      const named = chart.layout[`${side}axis`]?.ticktext?.length ?? 0;
      const drawn = chart.querySelectorAll(`.${side}tick text`).length;
      if (drawn < named) faults.push(`only ${drawn} of ${named} names on ${side}`);
    }
    if (Number(chart.querySelector(".legend .scrollbar")?.getAttribute("height"))) {
      faults.push("part of the legend is hidden");
    }
    const { w, h } = chart._fullLayout._size;
    if (Math.min(w, h) < LEAST_PLOT) faults.push(`the plot is ${w} by ${h} pixels`);
    const card = chart.closest("figure");
    if (card.getBoundingClientRect().right > document.documentElement.clientWidth + 1) {
      faults.push("it runs off the page");
    }
    const words = [...card.querySelectorAll("h3, figcaption")];
    if (words.some((part) => part.scrollWidth > part.clientWidth + 1)) {
      faults.push("its title or caption runs out of it");
    }
    return [card.querySelector("h3").textContent, faults];
  }

  return [...document.querySelectorAll(".chart")].filter((c) => c.clientWidth).map(faultsOf);
};
