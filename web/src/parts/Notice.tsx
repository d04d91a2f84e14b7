// A notice with its answers. Each answer is a reading setting, which Python works out.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { follow } from "../state/grid";
import { choose } from "../state/tables";
import type { Choice, NoticeBlock } from "../types";
import { Button, Prose } from "./controls";

/** What an answer applies to: the open table, unless a view is about another file. */
export const Answering = createContext<(choice: Choice) => unknown>((choice) => choose(choice));

export function Choices(props: { choices: Choice[]; onChoose(choice: Choice): unknown }) {
  if (!props.choices.length) return null;
  return (
    <div class="choices">
      {props.choices.map((choice) => (
        <Button key={choice.label} onClick={() => props.onChoose(choice)}>
          {choice.label}
        </Button>
      ))}
    </div>
  );
}

function Question({ notice }: { notice: NoticeBlock }) {
  const { lead } = notice;
  return (
    <div class="question">
      <p>
        <Prose text={notice.text} />{" "}
        {lead && (
          <Button class="lead-on" onClick={() => follow(lead, notice.text)}>
            {lead.label}
          </Button>
        )}
      </p>
      <Choices choices={notice.choices ?? []} onChoose={useContext(Answering)} />
    </div>
  );
}

export function Notice({ notice }: { notice: NoticeBlock }) {
  return (
    <div class={`notice ${notice.tone}`}>
      <Question notice={notice} />
      {Boolean(notice.parts?.length) && (
        <details>
          <summary>Answer one by one</summary>
          {notice.parts?.map((part) => (
            <Question key={part.text} notice={part} />
          ))}
        </details>
      )}
    </div>
  );
}
