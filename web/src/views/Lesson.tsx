import { Blocks } from "../parts/Blocks";
import { Button, Input } from "../parts/controls";
import { goToStep, hasStrayed, leaveLesson, wasStopped } from "../state/lessons";
import { activity, lesson, lessonText, table, withFlag } from "../state/store";
import { Writing, writing } from "./Writing";

function whyAgain(hasNoWords: boolean): string {
  if (wasStopped.value) return "You stopped this step, so it draws no conclusion.";
  return hasNoWords
    ? "This step did not finish."
    : "The table or the run below is no longer the one that this step speaks of.";
}

export function Lesson() {
  const now = lesson.value;
  const about = CATALOGUE.lessons.find(({ name }) => name === now?.name);
  if (!now || !about) return null;
  const { name, step, inputs } = now;
  const wanted = writing.value;
  const isLast = step === about.steps.length - 1;
  const hasNoWords = lessonText.value?.length === 0;
  const hasFailed = hasNoWords && !wasStopped.value;
  return (
    <section class="lesson stack" aria-label="Lesson" aria-busy={!lessonText.value}>
      <div class="title">
        <h2>{about.steps[step]}</h2>
        <p class="quiet">
          {about.title}: step {step + 1} of {about.steps.length}
          {table.value && !wanted && ` (table: ${table.value.name})`}
        </p>
        <div class="row">
          <Button class="minor" onClick={leaveLesson}>
            Leave the lesson
          </Button>
          <Button disabled={!step} onClick={() => goToStep(name, step - 1, inputs)}>
            Previous
          </Button>
          <Button
            class={wanted ? undefined : "primary"}
            onClick={() => (isLast ? leaveLesson() : goToStep(name, step + 1, inputs))}
          >
            {isLast ? "Finish" : "Next"}
          </Button>
        </div>
      </div>
      {about.inputs.length > 0 && (
        <details key={step} open={step === 0 || hasFailed}>
          <summary>Change the points</summary>
          <div class="fields narrow">
            {about.inputs.map((field) => (
              <Input
                key={field.name}
                field={field}
                value={inputs[field.name] ?? field.usual}
                onChange={(value) => goToStep(name, step, withFlag(inputs, field.name, value))}
              />
            ))}
          </div>
        </details>
      )}
      {(hasNoWords || (hasStrayed.value && !activity.value)) && (
        <div class="row">
          <p role="status">{whyAgain(hasNoWords)}</p>
          <Button onClick={() => goToStep(name, step, inputs)}>Run this step again</Button>
        </div>
      )}
      {lessonText.value ? (
        <Blocks blocks={lessonText.value} />
      ) : (
        !wanted && <p class="quiet">This step sets the controls below and runs them…</p>
      )}
      {wanted && lessonText.value && <Writing wanted={wanted} />}
    </section>
  );
}
