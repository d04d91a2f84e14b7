// The scrolling part of the grid. Only the rows and columns in view are in the document.

import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Unanswered } from "../parts/Panel";
import { type Layout, type Sort, type Span, useCells, useSummaries, widened } from "./answers";
import {
  columnsInView,
  edgesOf,
  extent,
  HEADER_HEIGHT,
  leftShowing,
  ROW_HEIGHT,
  rowsInView,
  topShowing,
} from "./geometry";
import { Header } from "./Header";
import { type Cursor, HEADER_ROW, moved, within } from "./keys";
import { Menu, type MenuItems } from "./Menu";
import { drawnColumns, Row } from "./Row";
import { useScrolling } from "./scrolling";

/** The browser scrolls before it tells the page, so a few more are drawn than are in view. */
const SPARE_ROWS = 8;
const SPARE_COLUMNS = 1;

/** The cursor's place is drawn wherever it is, so that scrolling cannot take the focus away. */
function placesIn([start, end]: Span, cursor: number): number[] {
  const places = Array.from({ length: end - start }, (_, step) => start + step);
  if (cursor >= end) return [...places, cursor];
  return cursor >= 0 && cursor < start ? [cursor, ...places] : places;
}

/** The column that a new layout should bring into view, or -1. */
function columnToShow(layout: Layout, before: Layout): number {
  if (layout.view.lead && layout.view.lead.turn !== before.view.lead?.turn) {
    return layout.columns.findIndex(({ name }) => name === layout.led[0]);
  }
  const known = new Set(before.columns.map(({ name }) => name));
  return layout.columns.findLastIndex(({ name, derived }) => derived && !known.has(name));
}

const rowsAskedFor = ({ view, sort, narrowed }: Layout) =>
  JSON.stringify([sort, view.hide, narrowed && view.lead]);

export function Sheet(props: {
  layout: Layout;
  isStale: boolean;
  menuItems?: MenuItems;
  onSort(sort: Sort | null): void;
}) {
  const { layout } = props;
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const edges = useMemo(() => edgesOf(layout), [layout]);
  const { viewport, bodyHeight, onScroll, scrollTo } = useScrolling(
    element,
    layout.rows * ROW_HEIGHT,
  );
  const last = { row: layout.rows - 1, column: layout.columns.length - 1 };
  const [wanted, setCursor] = useState<Cursor>({ row: HEADER_ROW, column: 0 });
  const cursor = within(wanted, last);
  const [menu, setMenu] = useState<{ name: string; button: HTMLElement } | null>(null);

  const rows = widened(rowsInView(layout.rows, viewport), SPARE_ROWS, layout.rows);
  const columns = widened(columnsInView(edges, viewport), SPARE_COLUMNS, layout.columns.length);
  const { cells, first, ...fetching } = useCells(layout, rows, columns);
  const drawn = useMemo(
    () => drawnColumns(layout, edges, placesIn(columns, cursor.column), cells),
    [layout, cells, ...columns, cursor.column],
  );
  const summaries = useSummaries(
    layout,
    drawn.map(({ column }) => column.name),
  );

  const previous = useRef(layout);
  useLayoutEffect(() => {
    const before = previous.current;
    previous.current = layout;
    if (rowsAskedFor(layout) !== rowsAskedFor(before)) {
      scrollTo({ top: 0 });
      setCursor((now) => ({ ...now, row: HEADER_ROW }));
    }
    const column = columnToShow(layout, before);
    if (column < 0) return;
    scrollTo({ left: leftShowing(edges, column, viewport) });
    setCursor((now) => ({ ...now, column }));
  }, [layout]);

  // Keys can come faster than frames, and each goes on from the last.
  const latest = useRef(cursor);
  latest.current = cursor;

  function onKeyDown(event: KeyboardEvent): void {
    const grid = element.current;
    if (!grid || event.target instanceof HTMLSelectElement) return;
    const page = Math.max(1, Math.floor((viewport.height - HEADER_HEIGHT) / ROW_HEIGHT));
    const from = event.target === grid ? latest.current : { ...cursor, row: HEADER_ROW };
    const next = moved(from, event, last, page);
    if (next) {
      event.preventDefault();
      grid.focus({ preventScroll: true });
      latest.current = next;
      setCursor(next);
      const top = next.row === HEADER_ROW ? undefined : topShowing(next.row, viewport);
      scrollTo({ top, left: leftShowing(edges, next.column, viewport) });
    } else if (event.target === grid && event.key === "Enter") {
      event.preventDefault();
      scrollTo({ left: leftShowing(edges, cursor.column, viewport) });
      grid.querySelector<HTMLElement>("button[tabindex='0']")?.click();
    }
  }

  function onClick({ target }: MouseEvent): void {
    const cell = (target as HTMLElement).closest("[role=gridcell]");
    if (!cell) return;
    const place = (of: Element | null, name: string) => Number(of?.getAttribute(name)) - 2;
    setCursor({
      row: place(cell.parentElement, "aria-rowindex"),
      column: place(cell, "aria-colindex"),
    });
  }

  const cursorId = `${id}-${cursor.row}-${cursor.column}`;
  const menuColumn = menu && layout.columns.find(({ name }) => name === menu.name);
  const error = fetching.error || summaries.error;
  return (
    <>
      <div
        ref={element}
        role="grid"
        class="sheet"
        tabIndex={0}
        aria-label="The table"
        aria-readonly
        aria-rowcount={layout.rows + 1}
        aria-colcount={layout.columns.length + 1}
        aria-activedescendant={cursorId}
        aria-busy={!error && (props.isStale || fetching.lacking || summaries.lacking)}
        data-stale={props.isStale}
        style={{
          "--row": `${ROW_HEIGHT}px`,
          "--header": `${HEADER_HEIGHT}px`,
          "--lines": `${edges[0]}px`,
          "--width": `${edges.at(-1)}px`,
        }}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        <div role="row" class="headers" aria-rowindex={1}>
          <div role="columnheader" class="corner" aria-colindex={1}>
            {layout.rowWord}
          </div>
          {drawn.map(({ place, column }) => (
            <Header
              key={column.name}
              id={`${id}-${HEADER_ROW}-${place}`}
              column={column}
              place={place}
              extent={extent(edges, place)}
              summary={summaries.of(column.name)}
              sort={layout.sort}
              isCurrent={place === cursor.column}
              hasCursor={place === cursor.column && cursor.row === HEADER_ROW}
              isLed={layout.led.includes(column.name)}
              isMenuOpen={column === menuColumn}
              onFocus={() => setCursor((now) => ({ ...now, column: place }))}
              onMenu={(button) => setMenu({ name: column.name, button })}
            />
          ))}
        </div>
        <div role="rowgroup" style={{ height: `${bodyHeight}px` }}>
          {placesIn(fetching.drawn, cursor.row).map((row) => (
            <Row
              key={row}
              row={row}
              top={(row + rows[0] - fetching.drawn[0]) * ROW_HEIGHT - viewport.shift}
              offset={row - first}
              cells={cells}
              columns={drawn}
              cursor={row === cursor.row ? { column: cursor.column, id: cursorId } : undefined}
            />
          ))}
        </div>
      </div>
      {error && <Unanswered error={error} />}
      {menu && menuColumn && (
        <Menu
          key={menu.name}
          column={menuColumn}
          button={menu.button}
          summary={summaries.of(menu.name)}
          sort={layout.sort}
          items={props.menuItems}
          onSort={props.onSort}
          onClose={() => setMenu(null)}
        />
      )}
    </>
  );
}
