// The steps that shape the table, and the ways to add one.

import { useRef } from "preact/hooks";
import { Button } from "../parts/controls";
import { useAnswer } from "../parts/Panel";
import {
  canUndo,
  draftStep,
  editStep,
  isMaking,
  makeOrSay,
  type Offer,
  type Step,
  type StepList,
  shaping,
  takeOffer,
  undoStep,
} from "../state/steps";
import { fail, table } from "../state/store";
import { Mistake, StepEditor } from "./StepEditor";

function Listed({ step, onGone }: { step: Step; onGone(): void }) {
  const { kind, title, text, effect, problem } = step;
  return (
    <li>
      <p>
        {title} <code>{text}</code> <span class="quiet">{effect}</span>
        {problem && <Mistake problem={problem} />}
      </p>
      <Button class="minor" aria-label={`Edit ${text}`} onClick={() => editStep(kind, text)}>
        Edit
      </Button>
      <Button
        class="minor"
        aria-label={`Remove ${text}`}
        onClick={() => makeOrSay(kind, text, "").then(onGone, fail)}
      >
        Remove
      </Button>
    </li>
  );
}

export function Shaping() {
  const { value: listed, stale } = useAnswer<StepList>("steps", { settings: shaping.value });
  const actions = useRef<HTMLDivElement>(null);
  const draft = draftStep.value?.part === table.value?.part ? draftStep.value : null;
  const refocus = () => actions.current?.querySelector("button")?.focus({ preventScroll: true });
  const close = () => {
    draftStep.value = null;
    refocus();
  };
  return (
    <section
      class="stack shaping"
      aria-label="Filters and derived columns"
      aria-busy={stale || isMaking.value}
    >
      <div class="row" ref={actions}>
        <Button class="minor" onClick={() => editStep("filter")}>
          Filter rows
        </Button>
        <Button class="minor" onClick={() => editStep("derive")}>
          Add a column
        </Button>
        {!shaping.value["drop-duplicates"] && (
          <Button
            class="minor"
            onClick={() => makeOrSay("drop-duplicates", "", "all").then(refocus, fail)}
          >
            Drop duplicates
          </Button>
        )}
        {canUndo.value && (
          <Button class="minor" onClick={undoStep}>
            Undo the last step
          </Button>
        )}
        <strong role="status">{listed?.kept}</strong>
      </div>
      {Boolean(listed?.steps.length) && (
        <ol class="card">
          {listed?.steps.map((step) => (
            <Listed key={`${step.kind} ${step.text}`} step={step} onGone={refocus} />
          ))}
        </ol>
      )}
      {draft && (
        <StepEditor
          key={[draft.kind, draft.old, draft.offer?.column, draft.offer?.label].join()}
          draft={draft}
          onClose={close}
        />
      )}
    </section>
  );
}

/** For a column's menu. */
export function ColumnOffers({ column, onTaken }: { column: string; onTaken(): void }) {
  const offers = useAnswer<Offer[]>("offers", { settings: shaping.value, column }).value;
  if (!offers) return <span class="waiting" />;
  const take = (offer: Offer) => {
    onTaken();
    takeOffer({ ...offer, column }).catch(fail);
  };
  return (
    <>
      {offers.map((offer) => (
        <Button key={offer.label} onClick={() => take(offer)}>
          {offer.label}
        </Button>
      ))}
    </>
  );
}
