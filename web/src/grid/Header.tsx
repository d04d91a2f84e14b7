// A column's header: its menu, its kind, its distribution and its gaps.

import { useState } from "preact/hooks";
import { revision, table } from "../state/store";
import { choose } from "../state/tables";
import type { GridColumn, Sort, Summary } from "./answers";

function Kind(props: { column: GridColumn; place: number; tabIndex: number }) {
  const { column } = props;
  // A choice shows until the table has been read again, or has been refused.
  const [chosen, setChosen] = useState<{ column: GridColumn; kind: string } | null>(null);
  async function change(kind: string) {
    const [choice, before] = [{ column, kind }, revision.value];
    setChosen(choice);
    await choose({ label: "", setting: "kinds", values: [`${column.name}=${kind}`] });
    if (revision.value === before) setChosen((latest) => (latest === choice ? null : latest));
  }
  return (
    <select
      aria-label={`Kind of column ${props.place + 1}`}
      tabIndex={props.tabIndex}
      value={chosen?.column === column ? chosen.kind : column.kind}
      disabled={table.value?.made}
      onChange={({ currentTarget }) => change(currentTarget.value)}
    >
      {CATALOGUE.kinds.map((kind) => (
        <option key={kind} value={kind}>
          {kind}
        </option>
      ))}
    </select>
  );
}

function Distribution({ summary: { bars, values } }: { summary: Summary }) {
  // A bar with any rows in it is high enough to be seen.
  const bar = (height: number, place: number) =>
    height ? `M${place} 1h.85v${-Math.max(height, 0.06)}h-.85z` : "";
  return (
    <svg role="img" viewBox={`0 0 ${Math.max(bars.length, 6)} 1`} preserveAspectRatio="none">
      <title>{values}</title>
      <path d={bars.map(bar).join("")} />
    </svg>
  );
}

export function Header(props: {
  id: string;
  column: GridColumn;
  place: number;
  extent: { left: number; width: number };
  summary?: Summary;
  sort: Sort | null;
  /** Only this column's controls are stops for Tab, which would otherwise never leave the grid. */
  isCurrent: boolean;
  hasCursor: boolean;
  isLed: boolean;
  isMenuOpen: boolean;
  onFocus(): void;
  onMenu(button: HTMLElement): void;
}) {
  const { column, summary, sort } = props;
  const order = sort?.descending ? "descending" : "ascending";
  const isSorted = sort?.column === column.name;
  const tabIndex = props.isCurrent ? 0 : -1;
  const gaps = summary?.gaps && <small title={summary.gapCount}>{summary.gaps}</small>;
  const reason = summary?.reason && `Left out: ${summary.reason}`;
  const about = [column.name, column.derived && "derived", column.kind, summary?.gaps];
  return (
    <div
      id={props.id}
      role="columnheader"
      class={`${props.hasCursor ? "cursor" : ""} ${props.isLed ? "meant" : ""}`}
      style={{ left: `${props.extent.left}px`, width: `${props.extent.width}px` }}
      aria-label={about.filter(Boolean).join(", ")}
      aria-colindex={props.place + 2}
      aria-sort={isSorted ? order : undefined}
      onFocusIn={props.onFocus}
    >
      <button
        type="button"
        title={column.name}
        tabIndex={tabIndex}
        aria-label={`Menu of ${column.name}`}
        aria-haspopup="dialog"
        aria-expanded={props.isMenuOpen}
        onClick={({ currentTarget }) => props.onMenu(currentTarget)}
      >
        <span>{column.name}</span>
      </button>
      {column.derived ? (
        <span class="derived">derived</span>
      ) : (
        <Kind column={column} place={props.place} tabIndex={tabIndex} />
      )}
      <div class="spread">
        {summary && summary.bars.length > 0 && <Distribution summary={summary} />}
        {reason && gaps}
      </div>
      {reason ? <small title={reason}>{reason}</small> : gaps}
    </div>
  );
}
