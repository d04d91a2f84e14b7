// One row of the grid. It is blank until its cells have come.

import type { Cells, GridColumn } from "./answers";

export interface DrawnColumn {
  place: number;
  column: GridColumn;
  style: string;
  cells?: Cells["columns"][number];
}

const SURELY_FITS = 12;
const grouped = new Intl.NumberFormat("en");

function Cell(props: { drawn: DrawnColumn; offset: number; id?: string }) {
  const { place, column, style, cells } = props.drawn;
  const [text, written] = [cells?.texts[props.offset], cells?.marks[props.offset]];
  const value = text === "" ? "missing" : (text ?? "");
  const shown = written && written !== text ? `${value} (“${written}”)` : value;
  const classes = [
    column.kind === "number" && "number",
    text === "" && "gap",
    written !== undefined && "marked",
    props.id && "cursor",
  ];
  return (
    <div
      id={props.id}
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
  const { offset, cells, cursor } = props;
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
      {props.columns.map((drawn) => (
        <Cell
          key={drawn.column.name}
          drawn={drawn}
          offset={offset}
          id={cursor?.column === drawn.place ? cursor.id : undefined}
        />
      ))}
    </div>
  );
}
