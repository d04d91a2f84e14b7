import { Blocks } from "../parts/Blocks";
import { Button, Input } from "../parts/controls";
import { goToStep } from "../state/lessons";
import { lesson, lessonText, table, withFlag } from "../state/store";

export function Lesson() {
  const now = lesson.value;
  const about = CATALOGUE.lessons.find(({ name }) => name === now?.name);
  if (!now || !about) return null;
  const { name, step, inputs } = now;
  const isLast = step === about.steps.length - 1;
  const hasFailed = lessonText.value?.length === 0;
  const leave = () => {
    lesson.value = null;
  };
  return (
    <section class="lesson stack" aria-label="Lesson" aria-busy={!lessonText.value}>
      <div class="title">
        <h2>{about.steps[step]}</h2>
        <p class="quiet">
          {about.title}: step {step + 1} of {about.steps.length}
          {table.value && `, on the table ${table.value.name}`}
        </p>
        <div class="row">
          <Button class="minor" onClick={leave}>
            Leave the lesson
          </Button>
          <Button disabled={!step} onClick={() => goToStep(name, step - 1, inputs)}>
            Previous
          </Button>
          <Button
            class="primary"
            onClick={() => (isLast ? leave() : goToStep(name, step + 1, inputs))}
          >
            {isLast ? "Finish" : "Next"}
          </Button>
        </div>
      </div>
      {(step === 0 || hasFailed) && about.inputs.length > 0 && (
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
      )}
      {lessonText.value ? (
        <Blocks blocks={lessonText.value} />
      ) : (
        <p class="quiet">This step sets the controls below and runs them…</p>
      )}
    </section>
  );
}
