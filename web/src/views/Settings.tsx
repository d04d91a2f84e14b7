import { useState } from "preact/hooks";
import { Button, Input, Prose } from "../parts/controls";
import { Unanswered } from "../parts/Panel";
import { call } from "../state/engine";
import { copyLink } from "../state/link";
import { shaping } from "../state/steps";
import { fail, same, settings, withFlag } from "../state/store";
import type { Field, Flags } from "../types";
import { type TermGroup, Terms } from "./Terms";

export interface Form {
  sections: { title: string; fields: Field[] }[];
  features: { name: string; used: boolean; reason: string }[];
  terms: TermGroup[];
  error: string;
  also: string;
  /** What one step of a run is, unless it is fitted at once. */
  unit: string | null;
}

function set(name: string, value: string): void {
  // A threshold is a probability of the positive class, and means nothing for the other.
  const kept = name === "positive" ? withFlag(settings.value, "threshold", "") : settings.value;
  const changed = withFlag(kept, name, value);
  settings.value = changed;
  if (name !== "model" && name !== "event") return;
  const tidy = (found: Flags) => {
    if (settings.value === changed && !same(found, changed)) settings.value = found;
  };
  call<Flags>(`with_${name}`, { settings: kept, [name]: value }).then(tidy, fail);
}

export function Fields({ fields, isLive = true }: { fields: Field[]; isLive?: boolean }) {
  return (
    <div class="fields">
      {fields.map((field) => (
        <Input
          key={field.name}
          live={isLive}
          field={field}
          value={settings.value[field.name] ?? ""}
          onChange={(value) => set(field.name, value)}
        />
      ))}
    </div>
  );
}

function Features({ features }: { features: Form["features"] }) {
  const [isOpen, setOpen] = useState(false);
  // Ticks show at once; the engine's answer then replaces this list.
  const [ticked, setTicked] = useState({ of: features, names: [] as string[] | null });
  const fromEngine = features.filter(({ used }) => used).map(({ name }) => name);
  const used = new Set(ticked.of === features && ticked.names?.length ? ticked.names : fromEngine);

  async function choose(names: string[]) {
    setTicked({ of: features, names });
    if (names.length) set("features", await call<string>("list_text", { items: names }));
  }
  const toggle = (name: string) =>
    features.map((other) => other.name).filter((other) => used.has(other) !== (other === name));

  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        Features: {used.size} of {features.length}
      </summary>
      <ul class="features">
        {isOpen &&
          features.map(({ name, reason }) => (
            <li key={name}>
              <label>
                <input
                  type="checkbox"
                  checked={used.has(name)}
                  onChange={() => choose(toggle(name)).catch(fail)}
                />
                <span>
                  {name} {reason && <small>({reason})</small>}
                </span>
              </label>
              <Button class="minor" onClick={() => choose([name]).catch(fail)}>
                only
              </Button>
            </li>
          ))}
      </ul>
      <Button class="minor" onClick={() => set("features", "")}>
        Use all usable
      </Button>
    </details>
  );
}

export function Settings({ form, error }: { form?: Form; error?: string }) {
  const [basic, ...advanced] = form?.sections ?? [];
  const reset = () => {
    settings.value = { ...shaping.value, target: settings.value.target ?? "" };
  };
  return (
    <section class="card settings stack" aria-label="Settings">
      <h2>Settings</h2>
      {basic ? <Fields fields={basic.fields} /> : <Unanswered error={error} />}
      {form?.error && (
        <p class="notice warning">
          <Prose text={form.error} />
        </p>
      )}
      {form && <Features features={form.features} />}
      {form && <Terms groups={form.terms} />}
      {advanced.map(({ title, fields }) => (
        <details key={title}>
          <summary>{title}</summary>
          <Fields fields={fields} />
        </details>
      ))}
      {form?.also && <p class="quiet">Also set: {form.also}.</p>}
      <div class="row">
        <Button class="minor" onClick={reset}>
          Reset settings
        </Button>
        <Button class="minor" onClick={() => copyLink().catch(fail)}>
          Copy link
        </Button>
      </div>
    </section>
  );
}
