// Loads Plotly, and draws one chart per task so that the page stays responsive.

import type { FigureBlock } from "../types";

interface Plotly {
  react(element: HTMLElement, data: object[], layout: object, config: object): Promise<unknown>;
  purge(element: HTMLElement): void;
  Fx: { hover(element: HTMLElement, at: object, subplot: string | null): void };
  downloadImage(figure: object, options: object): Promise<unknown>;
}

export const dark = matchMedia("(prefers-color-scheme: dark)");
const waiting = new Map<HTMLElement, FigureBlock>();
let loading: Promise<Plotly> | undefined;
let isDrawing = false;
let hasDrawn = false;

export function loadPlotly(): Promise<Plotly> {
  loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: ASSETS.plotly });
    script.onload = () => resolve((window as unknown as { Plotly: Plotly }).Plotly);
    script.onerror = () => {
      loading = undefined;
      reject(new Error("The charts could not be downloaded. Check your connection."));
    };
    document.head.append(script);
  });
  return loading;
}

function themed({ layout }: FigureBlock, isDark: boolean, paper: string, width = 0): object {
  const grid = isDark ? "#2f3445" : "#e9ebf1";
  const axis = { gridcolor: grid, linecolor: grid, zerolinecolor: "#8a94a6" };
  return {
    ...structuredClone(layout),
    ...(width && { width }),
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    font: {
      family: "Inter, system-ui, sans-serif",
      size: 12,
      color: isDark ? "#c5cad8" : "#3d4457",
    },
    xaxis: { ...axis, ...structuredClone(layout.xaxis) },
    yaxis: { ...axis, ...structuredClone(layout.yaxis) },
    // On a touch screen, a drag should scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
}

const nextTask = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });

function isInView(element: HTMLElement): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Charts in view go first. One that is asked for again before its turn is drawn only once. */
export async function draw(element: HTMLElement, figure: FigureBlock): Promise<void> {
  waiting.set(element, figure);
  const plotly = await loadPlotly();
  if (isDrawing) return;
  isDrawing = hasDrawn = true;
  try {
    while (waiting.size) {
      await nextTask();
      const queue = [...waiting];
      const [target, latest] = queue.find(([chart]) => isInView(chart)) ?? queue[0] ?? [];
      if (!target || !latest) continue;
      waiting.delete(target);
      const layout = themed(latest, dark.matches, "rgba(0,0,0,0)", target.clientWidth);
      await plotly.react(target, latest.data, layout, { ...CATALOGUE.plotly, responsive: false });
    }
  } finally {
    isDrawing = false;
  }
}

/** The name that a shortened label stands for. */
export function wholeName({ layout }: FigureBlock, label: Element | null): string | undefined {
  const { meta } = layout as { meta?: { wholes: Record<string, string> } };
  const text = label?.closest("text")?.getAttribute("data-unformatted") ?? "";
  return meta && Object.hasOwn(meta.wholes, text) ? meta.wholes[text] : undefined;
}

/** Where a drag scrolls the page, Plotly shows nothing for a tap, so it is asked to. */
export function tellOfTap(event: TouchEvent): void {
  const [touch] = event.changedTouches;
  const chart = event.currentTarget as HTMLElement;
  const plot = (event.target as Element).closest(".nsewdrag");
  if (!touch || !plot || !event.cancelable) return;
  event.preventDefault(); // the mouse events that would follow take it away again
  const { left, top } = plot.getBoundingClientRect();
  const at = { xpx: touch.clientX - left, ypx: touch.clientY - top };
  loading?.then((plotly) => plotly.Fx.hover(chart, at, plot.getAttribute("data-subplot")));
}

export function erase(element: HTMLElement): void {
  waiting.delete(element);
  loading?.then((plotly) => plotly.purge(element));
}

export async function saveImage(figure: FigureBlock, format: string, filename: string) {
  const size = {
    width: Math.max(720, figure.least_width ?? 0),
    height: Math.max(440, figure.layout.height),
    scale: format === "png" ? 2 : 1,
  };
  const shown = {
    data: figure.data,
    layout: themed(figure, false, "#fff"),
    config: CATALOGUE.plotly,
  };
  await (await loadPlotly()).downloadImage(shown, { format, filename, ...size });
}

/** Plotly's first chart is several times slower than the rest, so that cost is paid in advance,
 * a little at a time, and not as one long freeze when training begins. */
export async function warmUp(): Promise<void> {
  const plotly = await loadPlotly();
  const x = [0, 0.5, 1];
  const line = { type: "scatter", mode: "lines", name: "Line", x, y: x };
  const dots = { ...line, mode: "markers", marker: { size: 4, opacity: 0.75 } };
  const heat = { type: "heatmap", z: [x, x], zsmooth: "fast", showscale: false };
  const axis = { title: { text: "Axis", standoff: 8 }, automargin: true };
  const layout = { xaxis: axis, yaxis: axis, height: 280, legend: { orientation: "h" } };
  const element = document.createElement("div");
  element.style.cssText = "position: fixed; top: 0; width: 300px; opacity: 0; pointer-events: none";
  element.inert = true;
  document.body.append(element);
  for (const data of [[], [line], [line, dots], [heat, dots, dots], [line, line]]) {
    await nextTask();
    if (hasDrawn) break;
    const figure = { layout: data.length ? layout : { height: 280 } } as FigureBlock;
    await plotly.react(element, data, themed(figure, false, "#fff"), CATALOGUE.plotly);
    plotly.purge(element);
  }
  element.remove();
}
