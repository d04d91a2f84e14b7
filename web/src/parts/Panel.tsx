// Views that ask the engine for their content, and ask again when their request changes.

import { useEffect, useState } from "preact/hooks";
import { Dropped } from "../engine/client";
import { draft } from "../state/drafts";
import { call } from "../state/engine";
import { revision, table } from "../state/store";
import type { Block, Flags } from "../types";
import { Blocks } from "./Blocks";
import { Prose } from "./controls";

interface Answer<T> {
  key: string;
  value?: T;
  error?: string;
}

/** The last answer stays while the next is on its way, marked as stale. */
export function useAnswer<T>(op: string, body: object): Answer<T> & { stale: boolean } {
  const key = JSON.stringify([op, body, revision.value]);
  const [answer, setAnswer] = useState<Answer<T>>({ key: "" });
  useEffect(() => {
    const controller = new AbortController();
    const settle = (found: Partial<Answer<T>>) =>
      controller.signal.aborted || setAnswer({ key, ...found });
    call<T>(op, body, { signal: controller.signal }).then(
      (value) => settle({ value }),
      (error) => error instanceof Dropped || settle({ error: error.message }),
    );
    return () => controller.abort();
  }, [key]);
  return { ...answer, stale: answer.key !== key };
}

/** What stands in for an answer that has not come. */
export function Unanswered({ error }: { error?: string }) {
  return error ? (
    <p class="notice warning">
      <Prose text={error} />
    </p>
  ) : (
    <p class="quiet waiting">Working…</p>
  );
}

export function Panel(props: {
  op: string;
  body: { view?: string; run?: number; [name: string]: unknown };
  parameters?: object;
}) {
  // A choice names a column or a class, and so belongs to one run, or one reading of a table.
  const owner = props.body.run ?? [table.value?.part, table.value?.asked];
  const [chosen, setChosen] = draft<Flags>(JSON.stringify([props.op, props.body.view, owner]), {});
  const body = { ...props.body, parameters: { ...chosen, ...props.parameters } };
  const { value, error, stale } = useAnswer<Block[]>(props.op, body);
  return (
    <div class="panel stack" aria-busy={stale}>
      {value ? (
        <Blocks
          blocks={value}
          onChoice={(name, choice) => setChosen({ ...chosen, [name]: choice })}
        />
      ) : (
        <Unanswered error={error} />
      )}
    </div>
  );
}

export function Tabs<Name extends string>(props: {
  label: string;
  tabs: [Name, string][];
  value: Name;
  onChange(name: Name): void;
}) {
  return (
    <nav class="tabs" aria-label={props.label}>
      {props.tabs.map(([name, title]) => (
        <button
          key={name}
          type="button"
          aria-pressed={name === props.value}
          onClick={() => props.onChange(name)}
        >
          {title}
        </button>
      ))}
    </nav>
  );
}
