import { useEffect, useRef, useState } from "preact/hooks";
import { Button, Scrolling } from "../parts/controls";
import { Panel } from "../parts/Panel";
import { draft } from "../state/drafts";
import { deleteRun, rename, restore } from "../state/runs";
import { activity, current, fail, results, runs } from "../state/store";
import type { Run } from "../types";

const SHOWN_AT_FIRST = 12;

function Label({ run }: { run: Run }) {
  const [isNaming, setNaming] = useState(false);
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => box.current?.select(), [isNaming]);
  function finish({ currentTarget }: { currentTarget: HTMLInputElement }) {
    if (currentTarget.value !== run.name) rename(run.id, currentTarget.value);
    setNaming(false);
  }
  function press({ key, currentTarget }: { key: string; currentTarget: HTMLInputElement }) {
    if (key === "Escape") currentTarget.value = run.name;
    if (key === "Escape" || key === "Enter") currentTarget.blur();
  }
  return (
    <>
      {isNaming ? (
        <input
          ref={box}
          type="text"
          aria-label={`Name of run ${run.id}`}
          defaultValue={run.name}
          placeholder={run.label}
          onBlur={finish}
          onKeyDown={press}
        />
      ) : (
        <strong>
          {run.id}. {run.label}
        </strong>
      )}
      <small>
        {run.subject}; {run.detail}
      </small>
      <Button class="minor" aria-label={`Rename run ${run.id}`} onClick={() => setNaming(true)}>
        Rename
      </Button>
      <Button
        class="minor"
        aria-label={`Delete run ${run.id}`}
        disabled={Boolean(activity.value)}
        onClick={() => deleteRun(run.id).catch(fail)}
      >
        Delete
      </Button>
    </>
  );
}

export function Runs() {
  const [ticked, setCompared] = draft<number[]>("compared", []);
  const [showsAll, setShowsAll] = draft("shows all runs", false);
  const compared = ticked.filter((id) => runs.value.some((run) => run.id === id));
  if (!runs.value.length) return null;
  const shown = runs.value.toReversed().slice(0, showsAll ? undefined : SHOWN_AT_FIRST);
  const toggle = (id: number) =>
    setCompared(
      compared.includes(id) ? compared.filter((other) => other !== id) : [...compared, id],
    );
  return (
    <>
      <div class="card">
        <h3>Runs</h3>
        <Scrolling label="Runs">
          <table class="runs">
            <thead>
              <tr>
                {["Compare", "Run", "Scores for choosing", "Show"].map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((run) => (
                <tr key={run.id}>
                  <td>
                    <input
                      type="checkbox"
                      aria-label={`Compare run ${run.id}`}
                      checked={compared.includes(run.id)}
                      onChange={() => toggle(run.id)}
                    />
                  </td>
                  <td>
                    <Label run={run} />
                  </td>
                  <td>{run.score}</td>
                  <td>
                    {results.value && run === current.value ? (
                      <span class="quiet">Shown</span>
                    ) : (
                      <Button onClick={() => restore(run.id)}>Restore</Button>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Scrolling>
        {shown.length < runs.value.length && (
          <Button class="minor" onClick={() => setShowsAll(true)}>
            Show all {runs.value.length}
          </Button>
        )}
      </div>
      {compared.length > 0 && (
        <Panel op="compare" body={{ runs: compared.toSorted((a, b) => a - b) }} />
      )}
    </>
  );
}
