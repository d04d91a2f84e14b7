import { useEffect, useRef, useState } from "preact/hooks";
import { fail } from "../state/store";
import type { FigureBlock } from "../types";
import { Scrolling, Source } from "./controls";
import { dark, draw, erase, saveImage, tellOfTap, wholeName } from "./plotly";
import { fileName } from "./save";

export function Figure({ figure }: { figure: FigureBlock }) {
  const chart = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = chart.current;
    if (!element) return;
    const redraw = () => draw(element, figure).catch(fail);
    let width = element.clientWidth;
    const sizes = new ResizeObserver(() => {
      if (element.clientWidth && element.clientWidth !== width) redraw();
      width = element.clientWidth;
    });
    redraw();
    const frame = element.parentElement;
    if (frame && figure.focus) frame.scrollLeft = figure.focus * width - frame.clientWidth / 2;
    sizes.observe(element);
    dark.addEventListener("change", redraw);
    return () => {
      sizes.disconnect();
      dark.removeEventListener("change", redraw);
    };
  }, [figure]);
  useEffect(() => {
    const element = chart.current;
    return () => void (element && erase(element));
  }, []);

  const [whole, setWhole] = useState<{ name: string; top: number }>();
  useEffect(() => setWhole(undefined), [figure]);
  function showWhole({ clientX, clientY, currentTarget }: PointerEvent) {
    // Plotly lays its own targets over the labels, so look through them.
    const [name] = document
      .elementsFromPoint(clientX, clientY)
      .flatMap((element) => wholeName(figure, element) ?? []);
    const top = clientY - (currentTarget as Element).getBoundingClientRect().top;
    setWhole(name ? { name, top } : undefined);
  }

  const plot = (
    <div
      ref={chart}
      class="chart"
      role="img"
      onTouchEnd={tellOfTap}
      aria-label={`Chart: ${figure.title}`}
      style={{ height: `${figure.layout.height}px`, minWidth: `${figure.least_width ?? 0}px` }}
    />
  );
  return (
    <figure
      class={figure.least_width ? "card wide" : "card"}
      onPointerMove={showWhole}
      onPointerDown={showWhole}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setWhole(undefined)}
    >
      <header>
        <h3>{figure.title}</h3>
        {["png", "svg"].map((format) => (
          <button
            key={format}
            type="button"
            class="minor"
            title={`Download this chart as ${format.toUpperCase()}, with every name and point that it shows`}
            onClick={() => saveImage(figure, format, fileName(figure.title)).catch(fail)}
          >
            {format.toUpperCase()}
          </button>
        ))}
      </header>
      {figure.least_width ? <Scrolling label={figure.title}>{plot}</Scrolling> : plot}
      {whole && (
        <p class="card whole" role="tooltip" style={{ top: `${whole.top - 14}px` }}>
          {whole.name}
        </p>
      )}
      <figcaption>
        {figure.caption}
        <Source text={figure.source} />
      </figcaption>
    </figure>
  );
}
