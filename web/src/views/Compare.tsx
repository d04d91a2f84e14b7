import { Select } from "../parts/controls";
import { Panel } from "../parts/Panel";
import { draft } from "../state/drafts";
import { change } from "../state/project";
import { fail, runs } from "../state/store";
import type { Run } from "../types";

export const othersOf = (run: Run) => runs.value.filter((each) => each.model && each.id !== run.id);

/** The run that this one is compared with. None is chosen unasked, as that would spend test rows. */
export function comparedWith(run: Run): [Run | undefined, (id: string) => void] {
  const [id, choose] = draft(`compared with ${run.id}`, "");
  return [othersOf(run).find((each) => String(each.id) === id), choose];
}

export function Compare({ run }: { run: Run }) {
  const [other, choose] = comparedWith(run);
  // Python counts it in any case, but only this tells the page's copy of the project.
  const pick = (id: string) => {
    if (id && !run.second) change("see_test_rows", { run: Number(id) }).catch(fail);
    choose(id);
  };
  const options = othersOf(run).map((each): [string, string] => [
    String(each.id),
    `Run ${each.id}: ${each.label}`,
  ]);
  return (
    <>
      <div class="row">
        <Select
          label="Compare with"
          options={[["", "Choose a run"], ...options.toReversed()]}
          value={other ? String(other.id) : ""}
          onChange={pick}
        />
      </div>
      {other ? (
        <Panel key={other.id} op="compare_held_out" body={{ run: run.id, other: other.id }} />
      ) : (
        <p class="quiet">
          Both are scored on the same held-out rows, for a final result. While you are still
          choosing, tick two runs under Train instead.
        </p>
      )}
    </>
  );
}
