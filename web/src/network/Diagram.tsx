// A canvas for the lines and pictures, under a button for each unit.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button, Source } from "../parts/controls";
import {
  type Edit,
  figures,
  type Layer,
  type NetworkBlock,
  type Place,
  tagOf,
  unitAt,
  weightsOf,
} from "./block";
import { Enlarged } from "./Enlarged";
import { FOLDED, isDeep, type Link, layOut, linkAt, pixels } from "./layout";
import { paintDiagram, penFor } from "./paint";
import { savePicture } from "./picture";

/** Undefined while the network cannot be changed. */
type OnEdit = ((label: string) => void) | undefined;

const MOVES: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

const isSame = (a: Place | null, b: Place) => a?.depth === b.depth && a.unit === b.unit;

/** It is never `disabled`, which would take the keyboard's focus away. */
function EditButton({ edit, sign, onEdit }: { edit: Edit; sign?: string; onEdit: OnEdit }) {
  return (
    <button
      type="button"
      class={sign ? "sign" : "deeper"}
      aria-label={edit.label}
      aria-disabled={!onEdit || !edit.hidden}
      title={onEdit ? edit.label : "Stop the run to change its layers"}
      onClick={() => onEdit?.(edit.label)}
    >
      {sign ?? edit.label}
    </button>
  );
}

function Head({ layer, shown, onEdit }: { layer: Layer; shown: number; onEdit: OnEdit }) {
  const { title, size, edits } = layer;
  return (
    <>
      <div>
        <strong>{title}</strong>
        {edits?.remove.hidden && <EditButton edit={edits.remove} sign="×" onEdit={onEdit} />}
      </div>
      {edits && (
        <div>
          <EditButton edit={edits.fewer} sign="−" onEdit={onEdit} />
          <span class="count">{size}</span>
          <EditButton edit={edits.more} sign="+" onEdit={onEdit} />
        </div>
      )}
      {shown < size && (
        <small>
          {layer.is_ranked ? "top" : "first"} {shown} of {size.toLocaleString("en")}
        </small>
      )}
    </>
  );
}

function useWidth() {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current?.clientWidth ?? 0);
    const sizes = new ResizeObserver(measure);
    if (element.current) sizes.observe(element.current);
    measure();
    return () => sizes.disconnect();
  }, []);
  return [element, width] as const;
}

export function Diagram({ block, onEdit }: { block: NetworkBlock; onEdit: OnEdit }) {
  const [frame, room] = useWidth();
  const card = useRef<HTMLElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [isUnfolded, setUnfolded] = useState(false);
  const [pointedAt, point] = useState<Place | null>(null);
  const [lastChosen, choose] = useState<Place | null>(null);
  const [pointer, setPointer] = useState<{ x: number; y: number; reach: number } | null>(null);
  const weights = useMemo(() => weightsOf(block), [block]);
  const layout = useMemo(() => layOut(block, room, isUnfolded), [block, room, isUnfolded]);
  const drawn = (place: Place | null) =>
    place && layout.columns[place.depth]?.boxes[place.unit] ? place : null;
  const chosen = drawn(lastChosen);
  const enlarged = drawn(pointedAt) ?? chosen;
  const link = pointer && linkAt(layout, pointer.x, pointer.y, pointer.reach);

  useLayoutEffect(() => {
    if (!canvas.current || !room) return;
    const isLit = ({ depth, unit, from }: Link) =>
      link
        ? isSame(link, { depth, unit }) && from === link.from
        : isSame(enlarged, { depth, unit }) || isSame(enlarged, { depth: depth - 1, unit: from });
    const pen = penFor(canvas.current, layout.width, layout.height, devicePixelRatio);
    paintDiagram(pen, block, weights, layout, link || enlarged ? isLit : undefined);
  }, [layout, JSON.stringify([link, enlarged])]);

  function follow(event: PointerEvent) {
    const reach = event.pointerType === "mouse" ? 5 : 14;
    setPointer({ x: event.offsetX, y: event.offsetY, reach });
  }
  function move(event: KeyboardEvent, from: Place) {
    if (event.key === "Escape") choose(null);
    const [right, down] = MOVES[event.key] ?? [];
    if (right === undefined || down === undefined) return;
    event.preventDefault();
    const depth = from.depth + right;
    const unit = Math.min(from.unit + down, (layout.columns[depth]?.boxes.length ?? 0) - 1);
    card.current?.querySelector<HTMLElement>(`[data-unit="${depth}.${unit}"]`)?.focus();
  }
  function press(place: Place) {
    choose(isSame(chosen, place) ? null : place);
    // Where there is no room beside the diagram, it lies below.
    if (!isSame(chosen, place))
      card.current?.querySelector(".enlarged")?.scrollIntoView({ block: "nearest" });
  }
  const edit: OnEdit =
    onEdit &&
    ((label) => {
      // That button is about to go, or to stand for another layer.
      if (block.layers.some(({ edits }) => edits?.remove.label === label))
        card.current?.querySelector<HTMLElement>(".deeper")?.focus();
      choose(null);
      onEdit(label);
    });

  const { positive, negative } = block.colours;
  return (
    <figure ref={card} class="card network" style={{ "--up": positive, "--down": negative }}>
      <header>
        <h3>{block.title}</h3>
        {block.deeper && <EditButton edit={block.deeper} onEdit={edit} />}
        <Button
          class="minor"
          title="Download this diagram as PNG"
          onClick={() => savePicture(block, isUnfolded)}
        >
          PNG
        </Button>
      </header>
      <div class={isDeep(block) ? "sides deep" : "sides"}>
        <div ref={frame} class="scrolling">
          <div class="heads" style={pixels({ width: layout.width })}>
            {block.layers.map((layer, depth) => {
              const { x = 0, width = 0, boxes = [] } = layout.columns[depth] ?? {};
              return (
                <div key={layer.title} style={pixels({ marginLeft: x, width })}>
                  <Head layer={layer} shown={boxes.length} onEdit={edit} />
                </div>
              );
            })}
          </div>
          <fieldset
            class={block.plane ? "units pictured" : "units"}
            aria-label="Units. The arrow keys move between them"
            style={pixels({ width: layout.width, height: layout.height })}
          >
            <canvas
              ref={canvas}
              onPointerMove={follow}
              onPointerDown={follow}
              onPointerLeave={(event) => event.pointerType === "mouse" && setPointer(null)}
            />
            {layout.columns.flatMap(({ boxes, width: room }, depth) =>
              boxes.map(({ x, y, width, height }, index) => {
                const place = { depth, unit: index };
                const unit = unitAt(block, place);
                if (!unit) return null;
                const tag = tagOf(unit);
                // Voice control calls a button by the words that it shows.
                const name = tag && tag !== unit.name ? `${tag}: ${unit.name}` : unit.name;
                return (
                  <button
                    key={`${depth}.${index}`}
                    type="button"
                    data-unit={`${depth}.${index}`}
                    class={unit.label ? undefined : unit.way}
                    style={pixels({ left: x, top: y, width, height, "--room": room })}
                    tabIndex={isSame(chosen ?? { depth: 1, unit: 0 }, place) ? 0 : -1}
                    aria-label={`${name}. ${unit.summary ?? ""}`.trim()}
                    aria-pressed={isSame(chosen, place)}
                    onPointerEnter={(event) => {
                      setPointer(null);
                      if (event.pointerType === "mouse") point(place);
                    }}
                    onPointerLeave={() => point(null)}
                    onFocus={(event) => {
                      if (!event.currentTarget.matches(":focus-visible")) return;
                      choose(place);
                      point(null);
                    }}
                    onKeyDown={(event) => move(event, place)}
                    onClick={() => press(place)}
                  >
                    {tag && <span>{tag.replace(/[_=]/g, "$&\u200b")}</span>}
                  </button>
                );
              }),
            )}
            {link && (
              <p
                class="tip"
                role="tooltip"
                style={pixels({
                  left: Math.max(0, Math.min(pointer.x - 90, layout.width - 180)),
                  ...(pointer.y > 90
                    ? { bottom: layout.height - pointer.y + 14 }
                    : { top: pointer.y + 20 }),
                })}
              >
                <strong>{figures(weights[link.depth]?.[link.unit]?.[link.from] ?? 0)}</strong>
                from {unitAt(block, { depth: link.depth - 1, unit: link.from })?.name}
                <br />
                to {unitAt(block, link)?.name}
              </p>
            )}
          </fieldset>
          {block.layers.some(({ units }) => units.length > FOLDED) && (
            <Button class="minor" onClick={() => setUnfolded(!isUnfolded)}>
              {isUnfolded ? "Show fewer units" : "Show more units"}
            </Button>
          )}
        </div>
        <Enlarged block={block} weights={weights} place={enlarged} />
      </div>
      <figcaption>
        {block.caption}
        <Source text={block.source} />
      </figcaption>
    </figure>
  );
}
