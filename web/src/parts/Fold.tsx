import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** What it holds is made only once it is opened: a chart cannot be sized while it is hidden. */
export function Fold(props: { title: string; startsOpen?: boolean; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(Boolean(props.startsOpen));
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.title}</summary>
      {isOpen && <div class="stack">{props.children}</div>}
    </details>
  );
}
