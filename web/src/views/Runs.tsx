import { useState } from "preact/hooks";
import { Button, Scrolling } from "../parts/controls";
import { Panel } from "../parts/Panel";
import { restore } from "../state/runs";
import { currentId, outcome, runs } from "../state/store";

const SHOWN_AT_FIRST = 12;

export function Runs() {
  const [compared, setCompared] = useState<number[]>([]);
  const [showsAll, setShowsAll] = useState(false);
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
                {["Compare", "Run", "On validation rows", "Show"].map((name) => (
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
                    <strong>
                      {run.id}. {run.title}
                    </strong>
                    <small>
                      {run.subject}; {run.detail}
                    </small>
                  </td>
                  <td>{run.score}</td>
                  <td>
                    {outcome.value && run.id === currentId.value ? (
                      <span class="quiet">Shown</span>
                    ) : (
                      <Button onClick={() => restore(run)}>Restore</Button>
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
