// Above a table and its charts: whether the outcome is a time to an event, and then of what.

import { Answering, Notice } from "../parts/Notice";
import { useAnswer } from "../parts/Panel";
import { settings } from "../state/store";
import { choose, withChanges } from "../state/tables";
import type { Choice, Field, NoticeBlock } from "../types";
import { Fields } from "./Settings";

export function answer(choice: Choice): unknown {
  if (!choice.changes) return choose(choice);
  return withChanges(choice.changes);
}

export function FollowUp() {
  const { value } = useAnswer<{ questions: NoticeBlock[]; fields: Field[] }>("follow_up", {
    settings: settings.value,
  });
  return (
    <Answering.Provider value={answer}>
      {value?.questions.map((notice) => (
        <Notice key={notice.text} notice={notice} />
      ))}
      {value && value.fields.length > 0 && settings.value.event && (
        <section class="card stack" aria-label="Time to an event">
          <h3>The outcome is a time to an event: {settings.value.target}</h3>
          <Fields fields={value.fields} isLive={false} />
        </section>
      )}
    </Answering.Provider>
  );
}
