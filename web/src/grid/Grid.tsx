// The whole table, as the steps shape it.

import { useEffect, useRef } from "preact/hooks";
import { Button, Prose } from "../parts/controls";
import { Unanswered } from "../parts/Panel";
import { draft } from "../state/drafts";
import { followed } from "../state/grid";
import { shaping } from "../state/steps";
import { table } from "../state/store";
import { type Sort, useLayout } from "./answers";
import type { MenuItems } from "./Menu";
import { Sheet } from "./Sheet";

const counted = (rows: number) => `${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"}`;

function forget(): void {
  followed.value = null;
}

function TableGrid({ name, menuItems }: { name: string; menuItems?: MenuItems }) {
  const card = useRef<HTMLDivElement>(null);
  const [sort, setSort] = draft<Sort | null>(`sort ${name}`, null);
  const [hide, setHide] = draft(`hide ${name}`, false);
  const notice = followed.value;
  const view = { settings: shaping.value, sort, hide, lead: notice?.lead ?? null };
  const { layout, error, stale } = useLayout(view);

  const focus = () =>
    card.current?.querySelector<HTMLElement>("[role=grid]")?.focus({ preventScroll: true });
  useEffect(() => forget, []);
  useEffect(() => {
    if (!notice || stale) return;
    focus();
    card.current?.scrollIntoView({ block: "nearest" });
  }, [layout?.view.lead?.turn]);
  useEffect(() => {
    // The notice has been answered, or the table read in a way that gives no cause for it.
    if (layout && !stale && !layout.narrowed && !layout.led.length) forget();
  }, [layout]);

  if (error) return <Unanswered error={error} />;
  if (!layout) return <div class="card grid waiting" />;
  const showAll = () => {
    forget();
    focus();
  };
  return (
    <div ref={card} class="card grid">
      <div aria-live="polite">
        {layout.narrowed && notice && (
          <div class="bar">
            <p>
              <strong>Showing {counted(layout.rows)}.</strong> <Prose text={notice.text} />
            </p>
            <Button onClick={showAll}>Show all rows</Button>
          </div>
        )}
      </div>
      {layout.excluded > 0 && (
        <label class="bar">
          <input type="checkbox" checked={hide} onChange={() => setHide(!hide)} />
          Hide the {counted(layout.excluded)} that the steps exclude
        </label>
      )}
      <Sheet layout={layout} isStale={stale} menuItems={menuItems} onSort={setSort} />
    </div>
  );
}

/** `menuItems` renders more in each column's menu, below the sorting. */
export function Grid({ menuItems }: { menuItems?: MenuItems }) {
  // Another reading of the same sheet keeps the grid as it is. Another table starts it afresh.
  const sheet = table.value?.reading.find(({ name }) => name === "sheet")?.usual;
  const name = JSON.stringify([table.value?.part, sheet]);
  return <TableGrid key={name} name={name} menuItems={menuItems} />;
}
