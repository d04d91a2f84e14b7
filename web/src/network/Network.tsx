// Which network to draw: the one that is learning, the last run's, or the one that the form describes.

import { effect, signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Dropped } from "../engine/client";
import { call } from "../state/engine";
import {
  activity,
  current,
  frame,
  results,
  revision,
  same,
  settings,
  table,
  withFlag,
} from "../state/store";
import type { Flags } from "../types";
import type { NetworkBlock } from "./block";
import { Diagram } from "./Diagram";

interface Answer {
  key: string;
  settings: Flags;
  part?: string;
  block: NetworkBlock | null;
  /** The form has a mistake, and the block is from before it. */
  isOutdated?: boolean;
}

/** The diagram is of a network that has yet to be trained, and no longer of the run that is shown. */
export const isRunReplaced = signal(false);

let settingsOfResults: Flags = {};
effect(() => {
  if (results.value) settingsOfResults = settings.peek();
});

function hiddenAfter({ layers, deeper }: NetworkBlock, label: string) {
  const all = layers.flatMap(({ edits }) => (edits ? [edits.more, edits.fewer, edits.remove] : []));
  return [deeper, ...all].find((edit) => edit?.label === label)?.hidden;
}

/** `children` are the run's charts. They come first, unless the units have pictures. */
export function Network({ children }: { children: ComponentChildren }) {
  const [now, live, asked] = [activity.value, frame.value, settings.value];
  const part = table.value?.part;
  const run = results.value && current.value?.id;
  const body = { settings: asked, run, edited: !same(asked, settingsOfResults) };
  const key = now ? "" : JSON.stringify([body, part, revision.value]);
  const [answer, setAnswer] = useState<Answer>({ key: "", settings: {}, block: null });
  // A press waits for the diagram that the last one led to, so that quick presses all count.
  const [presses, setPresses] = useState<string[]>([]);
  const isStale = !now && answer.key !== key;

  useEffect(() => {
    if (now) return;
    const controller = new AbortController();
    const { signal } = controller;
    call<NetworkBlock | null>("network", body, { signal }).then(
      (block) => signal.aborted || setAnswer({ key, settings: asked, part, block }),
      (error) =>
        signal.aborted ||
        error instanceof Dropped ||
        setAnswer((last) => ({ ...last, key, isOutdated: true })),
    );
    return () => controller.abort();
  }, [key]);
  // The last frame stays until the finished run's diagram comes.
  useEffect(() => {
    if (live) setAnswer({ key: "", settings: asked, part, block: live.network ?? null });
  }, [live]);
  useEffect(() => {
    const [label, ...later] = presses;
    if (!label || isStale) return;
    const hidden = !now && answer.block && hiddenAfter(answer.block, label);
    if (hidden) [settingsOfResults, settings.value] = [{}, withFlag(asked, "hidden", hidden)];
    setPresses(later);
  }, [presses, isStale]);

  const isAboutToLearn = now?.kind === "train" && answer.block?.deeper && answer.settings === asked;
  const block = answer.part === part && (!now || live || isAboutToLearn) ? answer.block : null;
  const isReplaced = Boolean(run && !now && body.edited && block?.is_untrained);
  useLayoutEffect(() => {
    isRunReplaced.value = isReplaced;
  }, [isReplaced]);
  const onEdit = (label: string) => setPresses((waiting) => [...waiting, label]);
  const diagram = block && (
    <div key="diagram" class={answer.isOutdated ? "outdated" : undefined} aria-busy={isStale}>
      <Diagram block={block} onEdit={now ? undefined : onEdit} />
    </div>
  );
  return (
    <>
      {block?.plane && diagram}
      {children}
      {!block?.plane && diagram}
    </>
  );
}
