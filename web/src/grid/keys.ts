// Where a key takes the grid's cursor.

export interface Cursor {
  row: number;
  column: number;
}

export const HEADER_ROW = -1;

/** Null for a key that does not move it. `last` is the last cell, and `page` the rows in view. */
export function moved(
  from: Cursor,
  event: KeyboardEvent,
  last: Cursor,
  page: number,
): Cursor | null {
  if (event.altKey) return null;
  const isFar = event.ctrlKey || event.metaKey;
  const { row, column } = from;
  const moves: Record<string, Partial<Cursor>> = {
    ArrowUp: { row: isFar ? 0 : row - 1 },
    ArrowDown: { row: isFar ? last.row : row + 1 },
    ArrowLeft: { column: isFar ? 0 : column - 1 },
    ArrowRight: { column: isFar ? last.column : column + 1 },
    Home: isFar ? { row: 0, column: 0 } : { column: 0 },
    End: isFar ? last : { column: last.column },
    // With Ctrl, these two change the browser's tab.
    ...(!isFar && { PageUp: { row: Math.max(0, row - page) }, PageDown: { row: row + page } }),
  };
  const move = moves[event.key];
  return move ? within({ ...from, ...move }, last) : null;
}

export const within = ({ row, column }: Cursor, last: Cursor): Cursor => ({
  row: Math.max(HEADER_ROW, Math.min(row, last.row)),
  column: Math.max(0, Math.min(column, last.column)),
});
