// What the grid asks of pycore/workbench/grid.py: its layout, the cells in view, and their headers.

import { useEffect, useMemo, useState } from "preact/hooks";
import { Dropped } from "../engine/client";
import { call } from "../state/engine";
import type { Followed } from "../state/grid";
import { revision } from "../state/store";
import type { Flags } from "../types";

/** A start, and an end that is not included. */
export type Span = [number, number];

export interface Sort {
  column: string;
  descending: boolean;
}

export interface View {
  settings: Flags;
  sort: Sort | null;
  lead: Followed | null;
  hide: boolean;
}

export interface GridColumn {
  name: string;
  kind: string;
  derived: boolean;
  letters: number;
}

export interface Layout {
  /** What was asked for, and of which revision of the project. */
  view: View;
  revision: number;
  columns: GridColumn[];
  rows: number;
  excluded: number;
  rowWord: string;
  lastLine: number;
  sort: Sort | null;
  narrowed: boolean;
  led: string[];
}

export interface Cells {
  /** `marks` has the cells that a notice is about, each as it was written if that was otherwise. */
  columns: { name: string; texts: string[]; marks: Record<number, string> }[];
  lines: number[];
  excluded: number[];
}

export interface Summary {
  name: string;
  values: string;
  bars: number[];
  gaps: string;
  gapCount: string;
  reason: string;
}

const ROWS_AHEAD = 60;
const COLUMNS_AHEAD = 4;
const SUMMARIES_AT_ONCE = 4;

export const widened = ([start, end]: Span, by: number, size: number): Span => [
  Math.max(0, start - by),
  Math.min(size, end + by),
];

const covers = (outer: Span, inner: Span) => outer[0] <= inner[0] && inner[1] <= outer[1];

/** The last layout stays while the next is on its way. */
export function useLayout(view: View): { layout?: Layout; error?: string; stale: boolean } {
  const asked = { view, revision: revision.value };
  const key = JSON.stringify(asked);
  const [answer, setAnswer] = useState<{ key: string; layout?: Layout; error?: string }>();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    call<Layout>("grid_layout", view, { signal }).then(
      (layout) => signal.aborted || setAnswer({ key, layout: { ...layout, ...asked } }),
      (error) => error instanceof Dropped || setAnswer({ key, error: error.message }),
    );
    return () => controller.abort();
  }, [key]);
  return { ...answer, stale: answer?.key !== key };
}

/**
 * Keeps one request under way while `body` names something that is lacking. However fast one
 * scrolls, no queue builds up and no answer overtakes another. A new `owner` cancels the request.
 */
function useRequests<Body extends object, T>(
  op: string,
  owner: unknown,
  body: Body | null,
  take: (answer: T, body: Body) => void,
): string {
  const line = useMemo(
    () => ({ controller: new AbortController(), busy: false, error: "" }),
    [owner],
  );
  const [, redraw] = useState({});
  useEffect(() => () => line.controller.abort(), [line]);
  useEffect(() => {
    if (!body || line.busy) return;
    const { signal } = line.controller;
    line.busy = true;
    call<T>(op, body, { signal }).then(
      (answer) => {
        if (signal.aborted) return;
        line.busy = false;
        take(answer, body);
      },
      // It stays busy, so as not to fail for ever. A restarted engine brings a new owner.
      (error) => {
        if (error instanceof Dropped) return;
        line.error = error.message;
        redraw({});
      },
    );
  });
  return line.error;
}

/**
 * The cells in view, and some way beyond. Those of the last layout stay until these have come.
 * `drawn` is `rows`, unless a leap has left every held row behind: then it is the rows that were
 * last answered for, so that dragging the bar shows where one is, and no blank.
 */
export function useCells(layout: Layout, rows: Span, columns: Span) {
  type Window = { rows: Span; columns: Span };
  const [held, setHeld] = useState<Window & { layout: Layout; askedAt: Span; cells: Cells }>();
  const around = (share: number) => ({
    rows: widened(rows, share * ROWS_AHEAD, layout.rows),
    columns: widened(columns, share * COLUMNS_AHEAD, layout.columns.length),
  });
  const isCurrent = held?.layout === layout;
  const holds = (wanted: Window) =>
    isCurrent && covers(held.rows, wanted.rows) && covers(held.columns, wanted.columns);
  const body = holds(around(0.5)) ? null : { ...layout.view, ...around(1) };
  const error = useRequests("grid_cells", layout, body, (cells: Cells, asked) =>
    setHeld({ layout, rows: asked.rows, columns: asked.columns, askedAt: rows, cells }),
  );
  const hasLeapt = isCurrent && (rows[0] >= held.rows[1] || rows[1] <= held.rows[0]);
  return {
    cells: held?.cells,
    first: held?.rows[0] ?? 0,
    drawn: hasLeapt ? held.askedAt : rows,
    lacking: !holds(around(0)),
    error,
  };
}

/** Each is asked for once it is in view, and again when the table or its steps change. */
export function useSummaries(layout: Layout, names: string[]) {
  const { settings } = layout.view;
  const owner = JSON.stringify([layout.revision, settings]);
  const [held, setHeld] = useState(new Map<string, { owner: string; summary?: Summary }>());
  const lacking = names.filter((name) => held.get(name)?.owner !== owner);
  const body = lacking.length ? { settings, names: lacking.slice(0, SUMMARIES_AT_ONCE) } : null;
  const error = useRequests("grid_headers", owner, body, (found: Summary[], asked) => {
    const next = new Map(held);
    for (const name of asked.names) {
      next.set(name, { owner, summary: found.find((summary) => summary.name === name) });
    }
    setHeld(next);
  });
  return { of: (name: string) => held.get(name)?.summary, lacking: lacking.length > 0, error };
}
