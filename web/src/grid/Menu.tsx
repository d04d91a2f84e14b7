// A column's menu. As a modal dialog it lies over the grid's edge, and gives the focus back.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../parts/controls";
import type { GridColumn, Sort, Summary } from "./answers";

export type MenuItems = (column: GridColumn, close: () => void) => ComponentChildren;

const MARGIN = 8;

function placeBelow(menu: HTMLElement, button: HTMLElement): void {
  const { left, bottom } = button.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const fitted = (start: number, room: number) =>
    `${Math.max(MARGIN, Math.min(start, room - MARGIN))}px`;
  menu.style.left = fitted(left, clientWidth - menu.offsetWidth);
  menu.style.top = fitted(bottom, clientHeight - menu.offsetHeight);
}

function stepThrough(menu: HTMLElement, event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = [...menu.querySelectorAll<HTMLElement>("button:enabled")];
  const place = buttons.indexOf(event.target as HTMLElement);
  if (!step || place < 0) return;
  event.preventDefault();
  buttons.at((place + step) % buttons.length)?.focus();
}

export function Menu(props: {
  column: GridColumn;
  button: HTMLElement;
  summary?: Summary;
  sort: Sort | null;
  items?: MenuItems;
  onSort(sort: Sort | null): void;
  onClose(): void;
}) {
  const { column, summary } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const menu = dialog.current;
    if (!menu) return;
    const place = () => placeBelow(menu, props.button);
    const observer = new ResizeObserver(place);
    menu.showModal();
    place();
    observer.observe(menu);
    addEventListener("scroll", place);
    return () => {
      observer.disconnect();
      removeEventListener("scroll", place);
    };
  }, []);
  const close = () => dialog.current?.close();
  const sorting = (sort: Sort | null) => () => {
    close();
    props.onSort(sort);
  };
  return (
    <dialog
      ref={dialog}
      class="column-menu"
      aria-label={`Column ${column.name}`}
      onClose={props.onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && close()}
      onKeyDown={(event) => stepThrough(event.currentTarget, event)}
    >
      <div>
        <p>
          <strong>{column.name}</strong>
          {summary && <small>{summary.values}</small>}
          {summary?.gaps && <small>{summary.gapCount}</small>}
          {summary?.reason && <small>Left out: {summary.reason}</small>}
        </p>
        <Button onClick={sorting({ column: column.name, descending: false })}>
          Sort ascending
        </Button>
        <Button onClick={sorting({ column: column.name, descending: true })}>
          Sort descending
        </Button>
        {props.sort && <Button onClick={sorting(null)}>Back to the file's order</Button>}
        {props.items?.(column, close)}
      </div>
    </dialog>
  );
}
