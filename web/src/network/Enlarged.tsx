// One unit at full size, or else the network's output.

import { useLayoutEffect, useRef } from "preact/hooks";
import { ARROWS, figures, type NetworkBlock, type Place, type Unit, unitAt } from "./block";
import { pixels } from "./layout";
import { paintEnlarged, penFor } from "./paint";

const SIDE = 220;

function Picture({ block, places }: { block: NetworkBlock; places: Place[] }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (!canvas.current) return;
    const pen = penFor(canvas.current, SIDE, SIDE, devicePixelRatio);
    paintEnlarged(pen, block, places, { x: 0, y: 0, width: SIDE, height: SIDE });
  }, [block, JSON.stringify(places)]);
  const { low = 0, high = 1 } = unitAt(block, places[0] ?? null) ?? {};
  const range: [number, string][] = [
    [0.04, figures(low)],
    [0.96, figures(high)],
  ];
  const [x, y = { name: "", ticks: range }] = block.plane?.axes ?? [];
  return (
    <div class="plane">
      {[y, x].map((axis, place) => (
        <div class={place ? "axis across" : "axis up"}>
          <div>
            {axis?.ticks.map(([at, text], _, all) => (
              <span
                title={text}
                style={{ "--at": `${100 * at}%`, "--most": `${100 / all.length}%` }}
              >
                {text}
              </span>
            ))}
          </div>
          <p title={axis?.name}>{axis?.name}</p>
        </div>
      ))}
      <canvas ref={canvas} style={pixels({ width: SIDE, height: SIDE })} />
    </div>
  );
}

function Bars({ bars = [] }: Unit) {
  const most = Math.max(...bars.flatMap(({ rise, fall }) => [rise, fall]));
  if (!bars.length) return null;
  return (
    <>
      <dl class="responses">
        {bars.map(({ name, label, rise, fall, way }) => (
          <div title={`${name}: rises by ${figures(rise)}, and falls by ${figures(fall)}`}>
            <dt>{label}</dt>
            <dd>
              {figures(rise + fall)} {ARROWS[way]}
            </dd>
            <dd class="sides" aria-hidden="true">
              <span style={{ width: `${(50 * fall) / most}%` }} />
              <span style={{ width: `${(50 * rise) / most}%` }} />
            </dd>
          </div>
        ))}
      </dl>
      <p class="quiet">
        How far it moves, on average, for one standard deviation of each feature: up (▲), down (▼)
        or both (◆). Bars show falls to the left, and rises to the right.
      </p>
    </>
  );
}

function Losses({ losses }: NetworkBlock) {
  if (!losses.length) return null;
  return (
    <div class="losses">
      <svg viewBox="0 -0.05 1 1.1" preserveAspectRatio="none" aria-hidden="true">
        {losses.map(({ colour, heights }) => (
          <polyline
            stroke={colour}
            points={heights.map((y, x) => `${x / (heights.length - 1)},${1 - y}`).join(" ")}
          />
        ))}
      </svg>
      <p class="quiet">
        Loss:
        {losses.map(({ name, colour }) => (
          <span style={{ borderColor: colour }}>{name}</span>
        ))}
      </p>
    </div>
  );
}

function Weights({ before, weights }: { before: Unit[]; weights: Float32Array }) {
  const names = [...before.map(({ name }) => name), "Bias"];
  return (
    <details>
      <summary>Its weights and bias</summary>
      <dl class="responses">
        {names.map((name, from) => (
          <div>
            <dt>{name}</dt>
            <dd>{figures(weights[from] ?? 0)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

export function Enlarged(props: {
  block: NetworkBlock;
  weights: Float32Array[][];
  place: Place | null;
}) {
  const { block, weights } = props;
  const depth = block.layers.length - 1;
  const outputs = block.layers[depth]?.units.map((_, unit) => ({ depth, unit })) ?? [];
  const isWhole = !props.place && block.plane && outputs.length > 1;
  const place = props.place ?? { depth, unit: block.main };
  const unit = unitAt(block, place);
  const [before, own] = [block.layers[place.depth - 1], weights[place.depth]?.[place.unit]];
  if (!unit) return null;
  return (
    <section class="enlarged" aria-label="Enlarged unit">
      <h4>{isWhole ? "The probability of each class" : unit.name}</h4>
      {block.plane && <Picture block={block} places={isWhole ? outputs : [place]} />}
      {!isWhole && <p class="quiet">{unit.summary}</p>}
      <Bars {...unit} />
      {props.place && before && own && <Weights before={before.units} weights={own} />}
      {!props.place && <Losses {...block} />}
      {!props.place && (
        <p class="quiet">Point at or tap a unit to enlarge it, or a line for its weight.</p>
      )}
    </section>
  );
}
