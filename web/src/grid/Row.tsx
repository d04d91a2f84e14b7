// One row of the grid. It is blank until its cells have come.

import { useMemo } from "preact/hooks";
import type { Cells, GridColumn, Layout } from "./answers";
import { extent } from "./geometry";

interface DrawnColumn {
  place: number;
  column: GridColumn;
  style: string;
  cells?: Cells["columns"][number];
}

const SURELY_FITS = 12;
const grouped = new Intl.NumberFormat("en");

export function drawnColumns(
  layout: Layout,
  edges: number[],
  places: number[],
  cells?: Cells,
): DrawnColumn[] {
  return places.flatMap((place) => {
    const [column, { left, width }] = [layout.columns[place], extent(edges, place)];
    const own = cells?.columns.find(({ name }) => name === column?.name);
    return column ? [{ place, column, cells: own, style: `left:${left}px;width:${width}px` }] : [];
  });
}

function cell(drawn: DrawnColumn, offset: number, id?: string) {
  const { place, column, style, cells } = drawn;
  const [text, written] = [cells?.texts[offset], cells?.marks[offset]];
  const value = text === "" ? "missing" : (text ?? "");
  const shown = written && written !== text ? `${value} (“${written}”)` : value;
  const classes = [
    column.kind === "number" && "number",
    text === "" && "gap",
    written !== undefined && "meant",
    id && "cursor",
  ];
  return (
    <div
      key={column.name}
      id={id}
      role="gridcell"
      class={classes.filter(Boolean).join(" ")}
      style={style}
      aria-colindex={place + 2}
      title={shown.length > SURELY_FITS ? shown : undefined}
    >
      {shown}
    </div>
  );
}

export function Row(props: {
  row: number;
  top: number;
  /** Its place among `cells`. */
  offset: number;
  cells?: Cells;
  columns: DrawnColumn[];
  cursor?: { column: number; id: string };
}) {
  const { offset, cells, columns, cursor } = props;
  // Most scrolls leave most rows as they are, and Preact passes over what it has seen.
  const drawn = useMemo(
    () =>
      columns.map((each) =>
        cell(each, offset, cursor?.column === each.place ? cursor.id : undefined),
      ),
    [columns, offset, cursor?.id],
  );
  const line = cells?.lines[offset];
  const isExcluded = cells?.excluded.includes(offset);
  return (
    <div
      role="row"
      class={isExcluded ? "excluded" : undefined}
      style={`top:${props.top}px`}
      aria-rowindex={props.row + 2}
    >
      <div
        role="rowheader"
        aria-colindex={1}
        aria-label={isExcluded ? `${line}, excluded` : undefined}
      >
        {line === undefined ? "…" : grouped.format(line)}
      </div>
      {drawn}
    </div>
  );
}
