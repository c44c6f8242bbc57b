import type { Span } from "../../provider/engine/base/trace.js";

const [LEFT, BARS, RIGHT, ROW] = [250, 560, 60, 20];

/** An SVG with a bar for each span, in the order in which they began. */
export function timeline(given: readonly Omit<Span, "peakBytes">[]): string {
  const spans = given.toSorted((a, b) => a.start - b.start);
  const [zero, last] = [Math.min(...spans.map(({ start }) => start)), Math.max(...spans.map(({ end }) => end))];
  const x = (time: number): number => Math.round(LEFT + ((time - zero) / (last - zero)) * BARS);
  const rows = spans.flatMap(({ name, start, end }, index) => {
    const y = (index + 1) * ROW;
    return [
      `<text x="${LEFT - 8}" y="${y}" text-anchor="end">${name}</text>`,
      `<rect x="${x(start)}" y="${y - 11}" width="${Math.max(1, x(end) - x(start))}" height="13" fill="#4a7dc4"/>`,
      `<text x="${x(end) + 6}" y="${y}">${((end - start) / 1000).toFixed(1)} s</text>`,
    ];
  });
  const size = `width="${LEFT + BARS + RIGHT}" height="${(spans.length + 0.7) * ROW}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    "<title>The steps from pulumi up to a usable cluster</title>",
    `<rect ${size} fill="white"/>`,
    ...rows,
    "</svg>\n",
  ].join("\n");
}
