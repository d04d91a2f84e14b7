import { isRunReplaced, Network } from "../network/Network";
import { Blocks } from "../parts/Blocks";
import { Button, Select } from "../parts/controls";
import { Onward } from "../parts/Onward";
import { useAnswer } from "../parts/Panel";
import { isTrainNext } from "../state/next";
import { control, setPace, train } from "../state/runs";
import {
  activity,
  current,
  frame,
  lesson,
  message,
  pace,
  results,
  settings,
  table,
} from "../state/store";
import { Empty } from "./Frame";
import { Lesson } from "./Lesson";
import { Runs } from "./Runs";
import { type Form, Settings } from "./Settings";
import { writing } from "./Writing";

function heading(): string {
  const now = activity.value;
  if (!now)
    return results.value && current.value && !isRunReplaced.value
      ? `Run ${current.value.id}: ${current.value.label}`
      : "Ready to learn";
  if (now.stopping) return "Stopping…";
  const place = now.progress.stage === "Training" && frame.value?.place;
  return [now.paused ? "Paused" : now.progress.stage, place].filter(Boolean).join(": ");
}

function Pacing({ unit }: { unit: string }) {
  const now = activity.value;
  const paces: [string, string][] = [
    ["fast", "Full speed"],
    ["watch", "Slow enough to watch"],
    ["slow", `Two ${unit}s a second`],
  ];
  return (
    <div class="row">
      <Select class="inline" label="Speed" options={paces} value={pace.value} onChange={setPace} />
      {now && (
        <Button onClick={() => control(now.paused ? "resume" : "pause")}>
          {now.paused ? "Resume" : "Pause"}
        </Button>
      )}
      <Button onClick={() => (now ? control("step") : train({ paused: true }))}>
        Step one {unit}
      </Button>
    </div>
  );
}

function Controls({ form }: { form?: Form }) {
  const now = activity.value;
  // The settings may be changed while a run goes on, and its controls must stay.
  const unit = now?.kind === "search" ? null : (frame.value?.unit ?? form?.unit);
  return (
    <div class="stack">
      <div class="title">
        <h2>{heading()}</h2>
        <p class="quiet">{now ? frame.value?.label : results.value && current.value?.subject}</p>
        {unit && <Pacing unit={unit} />}
      </div>
      {now && <progress value={now.progress.done} aria-label="Progress of the run" />}
    </div>
  );
}

/** Hidden scores keep their room, so that the diagram's buttons stay under the pointer. */
function Summary() {
  const shown = results.value;
  return (
    <div class={isRunReplaced.value ? "stack scores replaced" : "stack scores"}>
      <div class="stack" role="status">
        {shown && <Blocks blocks={shown.summary} />}
      </div>
      {shown && current.value?.model && !lesson.value && (
        <div class="row">
          <Onward to="evaluate" isNext={!isTrainNext.value}>
            Next: evaluate it
          </Onward>
        </div>
      )}
      {isRunReplaced.value && (
        <p class="lead instead" role="status">
          This network is not trained yet. Press <strong>Train</strong>, above. The other charts are
          still those of run {current.value?.id}.
        </p>
      )}
    </div>
  );
}

function Results() {
  const shown = results.value;
  return (
    <>
      <Summary />
      {/* One place for live and final charts, so that they are updated and not made again. */}
      <Network>
        <Blocks blocks={shown?.figures ?? frame.value?.blocks ?? []} />
      </Network>
      <Blocks blocks={shown?.leaderboard ?? []} />
    </>
  );
}

function Hint({ form }: { form?: Form }) {
  if (!form || form.error || activity.value || results.value || message.value?.isError) return null;
  return (
    <div class="empty">
      <p class="quiet">
        The settings already suit this table. Press <strong>Train</strong>, above
        {form.unit && ", and watch it learn"}.
      </p>
    </div>
  );
}

function Workspace() {
  const { value: form, error } = useAnswer<Form>("form", { settings: settings.value });
  return (
    <div class="workspace">
      <div class="stack results">
        <Controls form={form} />
        <Hint form={form} />
        <Results />
        <Runs />
      </div>
      <Settings form={form} error={error} />
    </div>
  );
}

export function Train() {
  // Writing code needs none of the controls, until Train is pressed all the same.
  const isWriting = writing.value && !activity.value && !results.value;
  return (
    <>
      <Lesson />
      {table.value
        ? !isWriting && <Workspace />
        : !lesson.value && (
            <>
              <Empty needs="table" />
              <Runs />
            </>
          )}
    </>
  );
}
