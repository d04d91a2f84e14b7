// Splines, interactions and reference levels. Python says what can be chosen, and writes the flags.

import { useState } from "preact/hooks";
import { Button, Select } from "../parts/controls";
import { call } from "../state/engine";
import { fail, settings, withFlag } from "../state/store";
import type { Flags } from "../types";

export interface TermGroup {
  setting: string;
  label: string;
  help: string;
  rows: { entry: string; name: string; label: string; value: string; options: string[] }[];
  addable: [name: string, first: string][];
}

// Each change starts from the result of the one before.
let changes: Promise<unknown> = Promise.resolve();

function Group({ setting, label, help, rows, addable }: TermGroup) {
  const [pending, setPending] = useState(0);
  function change(old: string, name = "", other = "") {
    setPending((count) => count + 1);
    changes = changes
      .then(async () => {
        const body = { settings: settings.value, setting, old, name, other };
        const changed = await call<Flags>("change_term", body);
        for (const [flag, value] of Object.entries(changed))
          settings.value = withFlag(settings.value, flag, value);
      })
      .catch(fail)
      .then(() => setPending((count) => count - 1));
  }
  return (
    <div class="terms" aria-busy={pending > 0}>
      {rows.map((row, place) => (
        <div key={`${place} ${row.name}`} class="term">
          <Select
            label={row.label}
            options={row.options}
            value={row.value}
            onChange={(other) => change(row.entry, row.name, other)}
          />
          <Button
            class="minor"
            aria-label={`Remove: ${row.label} ${row.value}`}
            onClick={() => change(row.entry)}
          >
            Remove
          </Button>
        </div>
      ))}
      {addable.length > 0 && (
        <Select
          label={label}
          options={[["", "Choose a column"], ...addable.map(([name]) => name)]}
          value=""
          onChange={(name) => change("", name, new Map(addable).get(name))}
        />
      )}
      <small class="quiet">{help}</small>
    </div>
  );
}

export function Terms({ groups }: { groups: TermGroup[] }) {
  const [isOpen, setOpen] = useState(false);
  if (!groups.length) return null;
  const count = groups.reduce((sum, { rows }) => sum + rows.length, 0);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Model terms{count > 0 && `: ${count}`}</summary>
      {isOpen && groups.map((group) => <Group key={group.setting} {...group} />)}
    </details>
  );
}
