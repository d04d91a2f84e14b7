// Where each row and column lies, in pixels.

import type { Layout, Span } from "./answers";
import type { Viewport } from "./scrolling";

const REM = Number.parseFloat(getComputedStyle(document.documentElement).fontSize) || 16;
export const ROW_HEIGHT = Math.round(1.75 * REM);
export const HEADER_HEIGHT = Math.round(6.25 * REM);
const LETTER = 0.53 * REM;
const PADDING = 1.25 * REM;
const [NARROWEST, WIDEST] = [7 * REM, 17 * REM];
/** The letters' worth of room that a header needs to say why its kind is left out. */
const LEFT_OUT: Record<string, number> = { id: 21, text: 14, date: 14 };

/** Column `k` lies between edges `k` and `k + 1`. Before the first are the line numbers. */
export function edgesOf({ columns, lastLine }: Layout): number[] {
  let edge = Math.round(PADDING + LETTER * Math.max(3, lastLine.toLocaleString("en").length));
  const edges = [edge];
  for (const { name, kind, letters } of columns) {
    const wanted = PADDING + LETTER * Math.max(letters, name.length + 2, LEFT_OUT[kind] ?? 0);
    edge += Math.round(Math.max(NARROWEST, Math.min(WIDEST, wanted)));
    edges.push(edge);
  }
  return edges;
}

export function extent(edges: number[], column: number): { left: number; width: number } {
  const left = edges[column] ?? 0;
  return { left, width: (edges[column + 1] ?? left) - left };
}

export function columnsInView(edges: number[], { left, width }: Viewport): Span {
  const before = (position: number) => edges.findLastIndex((edge) => edge <= position);
  const count = edges.length - 1;
  const start = Math.min(before(left + (edges[0] ?? 0)), count - 1);
  return [Math.max(0, start), Math.min(before(left + width) + 1, count)];
}

export function rowsInView(rows: number, { top, height }: Viewport): Span {
  const end = Math.min(rows, Math.ceil((top + Math.max(0, height - HEADER_HEIGHT)) / ROW_HEIGHT));
  return [Math.max(0, Math.min(end, Math.floor(top / ROW_HEIGHT))), Math.max(0, end)];
}

/** The least scrolling that brings the whole of a column into view, or else its start. */
export function leftShowing(edges: number[], column: number, viewport: Viewport): number {
  const { left, width } = extent(edges, column);
  return Math.min(Math.max(viewport.left, left + width - viewport.width), left - (edges[0] ?? 0));
}

export function topShowing(row: number, { top, height }: Viewport): number {
  const start = row * ROW_HEIGHT;
  return Math.min(Math.max(top, start + ROW_HEIGHT + HEADER_HEIGHT - height), start);
}
