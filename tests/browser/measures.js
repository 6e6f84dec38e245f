// Measurements of the drawn page, for `page.evaluate`.

/** Lists timeline text that covers other text or a glyph, or leaves the picture. */
export function collisions() {
  // A line's box includes space above and below its letters.
  const slack = 2;
  const sheet = document.querySelector(".timeline-sheet");
  const edge = sheet.getBoundingClientRect();
  const boxes = (selector) =>
    [...sheet.querySelectorAll(selector)].map((node) => [node, node.getBoundingClientRect()]);
  const obstacles = boxes("text, .glyph");
  const found = [];
  for (const [text, a] of boxes("text")) {
    if (a.left < edge.left || a.right > edge.right || a.bottom > edge.bottom + slack) {
      found.push(`"${text.textContent}" is cut off`);
    }
    for (const [other, b] of obstacles) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      // The plot scrolls out of sight behind the names of the rows.
      const isBehindGutter = text.matches(".row-name") !== other.matches(".row-name");
      if (other !== text && !isBehindGutter && across > 0 && down > slack) {
        found.push(`"${text.textContent}" covers "${other.textContent || "a glyph"}"`);
      }
    }
  }
  return found;
}

/** How far it can scroll. */
export function overflow() {
  const root = document.documentElement;
  return {
    x: Math.max(0, root.scrollWidth - root.clientWidth),
    y: root.scrollHeight - root.clientHeight,
  };
}

/** Lists timeline text that an edge of the view cuts through, and news that is out of view. */
export function clippedLabels() {
  const left = document.querySelector(".gutter").getBoundingClientRect().right;
  const right = document.querySelector(".timeline-scroller").getBoundingClientRect().right;
  const isClipped = (text) => {
    const box = text.getBoundingClientRect();
    const isWhole = box.left >= left - 1 && box.right <= right + 1;
    const isHidden = box.right <= left + 1 || box.left >= right - 1;
    return !isWhole && (!isHidden || text.matches(".mark.fresh text, .now"));
  };
  return [...document.querySelectorAll(".plot text")]
    .filter(isClipped)
    .map((text) => text.textContent);
}

/** What the panels say at this step of a scenario. */
export function shownFrame() {
  const texts = (selector) =>
    [...document.querySelectorAll(selector)].map((node) => node.textContent.trim());
  return {
    advice: texts("[data-testid=retry-advice]"),
    trueEffects: texts("[data-testid=true-effects]"),
    outcome: texts("[data-testid=outcome] code"),
    broken: texts("[data-testid=violation] code"),
    messages: texts(".message").length,
  };
}
