// The part of a lesson's step in which the student writes a function.

import { computed } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { CodeBox } from "../parts/CodeBox";
import { outputOf } from "../state/code";
import { lesson, scripts } from "../state/store";

/** What the open step asks for, if it asks for code. */
export const writing = computed(() => {
  const now = lesson.value;
  const about = CATALOGUE.lessons.find(({ name }) => name === now?.name);
  const wanted = now && about?.writings[now.step];
  return wanted ? { ...wanted, lesson: now.name, script: `${now.name}/${wanted.function}` } : null;
});

/** The charts move for only a few seconds, and would do so below the fold. */
function useOutputInView(script: string) {
  const holder = useRef<HTMLDivElement>(null);
  const pieces = outputOf(script)[0]?.pieces ?? [];
  const blocks = pieces.flatMap((piece) => ("blocks" in piece ? piece.blocks : [])).length;
  const before = useRef({ script, blocks });
  useEffect(() => {
    if (before.current.script === script && blocks > before.current.blocks) {
      holder.current?.querySelector("section > :last-child")?.scrollIntoView({ block: "nearest" });
    }
    before.current = { script, blocks };
  }, [script, blocks]);
  return holder;
}

export function Writing({ wanted }: { wanted: NonNullable<typeof writing.value> }) {
  const holder = useOutputInView(wanted.script);
  const ofLesson = ([name]: string[]) => name?.startsWith(`${wanted.lesson}/`);
  const typed = Object.fromEntries(Object.entries(scripts.value).filter(ofLesson));
  const task = { lesson: wanted.lesson, function: wanted.function, scripts: typed };
  return (
    <div ref={holder}>
      <CodeBox name={wanted.script} starter={wanted.starter} task={task}>
        {wanted.uses.length > 0 && (
          <p class="quiet">
            This also runs your code from the earlier steps. Where that is unwritten or wrong, the
            solution stands in.
          </p>
        )}
        <details key={wanted.script}>
          <summary>Stuck? See a solution</summary>
          <pre>{wanted.solution}</pre>
        </details>
      </CodeBox>
    </div>
  );
}
