// Where each unit and each line goes.

import type { NetworkBlock } from "./block";

/** A layer shows no more units than this until all are asked for. */
export const FOLDED = 16;
const TALLEST = 440;
const LABEL = 32;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Column {
  x: number;
  width: number;
  boxes: Box[];
}

export interface Layout {
  width: number;
  height: number;
  columns: Column[];
}

/** The weight from unit `from` of the layer before to `unit` of the layer at `depth`. */
export interface Link {
  depth: number;
  unit: number;
  from: number;
}

const within = (low: number, value: number, high: number) => Math.max(low, Math.min(value, high));

export function layOut(block: NetworkBlock, room: number, isUnfolded: boolean): Layout {
  const { layers, plane } = block;
  const last = layers.length - 1;
  const counts = layers.map(({ units }) => Math.min(units.length, isUnfolded ? Infinity : FOLDED));
  const pitch = within(30, Math.floor(TALLEST / Math.max(...counts)), plane ? 62 : 40);
  const side = Math.min(pitch - (pitch > 40 ? 6 : 3), room < 420 ? 44 : 56);
  const share = room / layers.length;
  const widths = layers.map((_, depth) => {
    const isEnd = depth === 0 || depth === last;
    if (plane) return isEnd ? within(56, share * 0.7, 100) : 86;
    return within(isEnd ? 84 : 104, share * (depth === last ? 0.6 : 0.72), 170);
  });
  const taken = widths.reduce((sum, width) => sum + width);
  const gap = Math.max(plane ? 2 : 20, (room - taken) / last);
  // Pictures of inputs and outputs have their names beneath them.
  const steps = widths.map((_, depth) =>
    plane && (depth === 0 || depth === last) ? Math.max(side, 40) + LABEL + 4 : pitch,
  );
  const height = Math.max(200, ...counts.map((count, depth) => count * (steps[depth] ?? 0)));
  let x = 0;
  const columns = widths.map((width, depth) => {
    const [count = 0, step = 0] = [counts[depth], steps[depth]];
    const square = step === pitch ? side : step - LABEL - 4;
    const size = plane
      ? { width: square, height: square }
      : { width, height: pitch - (pitch > 32 ? 4 : 2) };
    const [left, top] = [x + (width - size.width) / 2, (height - count * step) / 2 + 2];
    const boxes = Array.from({ length: count }, (_, unit) => ({
      x: Math.round(left),
      y: Math.round(top + unit * step),
      ...size,
    }));
    x += width + gap;
    return { x: x - width - gap, width, boxes };
  });
  return { width: Math.floor(x - gap), height, columns };
}

/** Whether it needs the whole width of its card. */
export const isDeep = ({ layers, plane }: NetworkBlock) => layers.length > (plane ? 7 : 5);

export function ends(from: Box, to: Box): [number, number, number, number] {
  return [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
}

/** The nearest line within `reach` of a point. */
export function linkAt({ columns }: Layout, x: number, y: number, reach: number): Link | null {
  let [found, least] = [null as Link | null, reach];
  for (const [depth, { boxes }] of columns.entries())
    for (const [unit, to] of boxes.entries())
      for (const [from, box] of (columns[depth - 1]?.boxes ?? []).entries()) {
        const [x0, y0, x1, y1] = ends(box, to);
        const t = (x - x0) / (x1 - x0);
        if (t < 0 || t > 1) continue;
        // The curve that paint.ts draws, whose control points are a third of the way along.
        const slope = (6 * t * (1 - t) * (y1 - y0)) / (x1 - x0);
        const distance = Math.abs(y0 + (y1 - y0) * t * t * (3 - 2 * t) - y) / Math.hypot(1, slope);
        if (distance < least) [found, least] = [{ depth, unit, from }, distance];
      }
  return found;
}

/** Lengths as a style. */
export const pixels = (lengths: Record<string, number>) =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));
