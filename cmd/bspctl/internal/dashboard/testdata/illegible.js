// Lists the text of a page that a reader could not read without scrolling sideways, or at all.
(() => {
  const faults = new Set();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const width = document.documentElement.clientWidth;
  const lines = [];
  if (document.documentElement.scrollWidth > width) faults.add("the page scrolls sideways");
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const words = text.data.trim();
    // A label beside a picture may be cut short, if it says so and its tooltip has the whole.
    if (!words || !text.parentElement.checkVisibility() || text.parentElement.closest(".abridged[title]")) continue;
    const fault = (what) => faults.add(`${JSON.stringify(words.slice(0, 40))} ${what}`);
    range.selectNodeContents(text);
    let boxes = [...range.getClientRects()].filter((box) => box.width > 0);
    if (boxes.length > 2 && words.length / boxes.length < 6 && !words.includes("\n")) fault("is squeezed into a narrow column");
    for (let e = text.parentElement; e !== document.body; e = e.parentElement) {
      if (getComputedStyle(e).overflowX === "visible") continue;
      const clip = e.getBoundingClientRect();
      if (clip.width <= 1) boxes = []; // It is there for screen readers.
      if (boxes.some((box) => box.left < clip.left - 1 || box.right > clip.right + 1)) fault("is clipped");
      boxes = boxes.filter((box) => box.top >= clip.top && box.bottom <= clip.bottom);
    }
    for (const box of boxes) {
      if (box.left < 0 || box.right > width) fault("is off the screen");
      const shared = (other, from, to) => Math.min(box[to], other[to]) - Math.max(box[from], other[from]);
      const under = lines.find((line) => line.text !== text && shared(line.box, "left", "right") > 1 && shared(line.box, "top", "bottom") > 5);
      if (under) fault(`overlaps ${JSON.stringify(under.text.data.trim().slice(0, 40))}`);
      lines.push({ text, box });
    }
  }
  return [...faults];
})()
