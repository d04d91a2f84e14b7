// The lines and the units' pictures. Their backgrounds are clear, so they suit either theme.

import { bytes, type NetworkBlock, type Place, type Unit } from "./block";
import { type Box, ends, type Layout, type Link } from "./layout";

type Pen = CanvasRenderingContext2D;

const GREY = "#8a94a6";
const scratch = document.createElement("canvas");

/** Clears a canvas, and gives a pen that measures in the page's pixels. */
export function penFor(canvas: HTMLCanvasElement, width: number, height: number, ratio: number) {
  [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
  const pen = canvas.getContext("2d") as Pen;
  pen.scale(ratio, ratio);
  return pen;
}

function channels(pen: Pen, colour: string): [number, number, number] {
  pen.fillStyle = colour; // which is read back as #rrggbb
  const value = Number.parseInt(pen.fillStyle.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

function paintMap(pen: Pen, block: NetworkBlock, unit: Unit, box: Box, colour: string, most = 235) {
  const cells = block.plane?.cells ?? 0;
  const [above, below] = [channels(pen, colour), channels(pen, block.colours.negative)];
  const zero = (255 * (unit.middle - unit.low)) / (unit.high - unit.low);
  const reach = Math.max(zero, 255 - zero);
  // A ReLU is often near zero over most of the map, and would not show on a straight scale.
  const bend = unit.label ? 1 : 0.7;
  const [levels, image] = [bytes(unit.picture ?? ""), new ImageData(cells, cells)];
  for (let cell = 0; cell < levels.length; cell++) {
    const level = (levels[cell] ?? 0) - zero;
    const shade = level < 0 ? below : above;
    const at = 4 * ((cells - 1 - Math.floor(cell / cells)) * cells + (cell % cells));
    image.data[at] = shade[0];
    image.data[at + 1] = shade[1];
    image.data[at + 2] = shade[2];
    image.data[at + 3] = most * (Math.abs(level) / reach) ** bend;
  }
  if (scratch.width !== cells) scratch.width = scratch.height = cells;
  scratch.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
  pen.drawImage(scratch, box.x, box.y, box.width, box.height);
}

const across = (box: Box, share: number) => box.x + share * box.width;
/** A curve keeps clear of its frame. */
const up = (box: Box, share: number) => box.y + 3 + (1 - share) * (box.height - 6);

function paintCurve(pen: Pen, unit: Unit, box: Box, colour: string) {
  if (unit.low <= 0 && unit.high >= 0) {
    pen.fillStyle = GREY;
    pen.fillRect(box.x, up(box, unit.low / (unit.low - unit.high)), box.width, 0.5);
  }
  const levels = bytes(unit.picture ?? "");
  pen.beginPath();
  for (const [cell, level] of levels.entries())
    pen.lineTo(across(box, (cell + 0.5) / levels.length), up(box, level / 255));
  [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = [colour, 2, "round"];
  pen.stroke();
}

function paintUnit(pen: Pen, block: NetworkBlock, place: Place, box: Box, most?: number) {
  const unit = block.layers[place.depth]?.units[place.unit];
  if (!unit?.picture) return;
  const isOutput = place.depth === block.layers.length - 1;
  const colour = (isOutput && block.classes[place.unit]) || block.colours.positive;
  if (block.plane?.axes.length === 2) paintMap(pen, block, unit, box, colour, most);
  else paintCurve(pen, unit, box, colour);
}

/** With `isLit`, the lines that it does not pick fade. */
export function paintDiagram(
  pen: Pen,
  block: NetworkBlock,
  weights: Float32Array[][],
  { columns }: Layout,
  isLit?: (link: Link) => boolean,
) {
  const lines = columns.flatMap(({ boxes }, depth) =>
    boxes.flatMap((to, unit) =>
      (columns[depth - 1]?.boxes ?? []).map((box, from, before) => ({
        lit: isLit?.({ depth, unit, from }),
        weight: weights[depth]?.[unit]?.[from] ?? 0,
        crowd: before.length * boxes.length,
        path: ends(box, to),
      })),
    ),
  );
  // Small weights stay thin, so that they can be seen to grow.
  const largest = lines.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 1.5);
  for (const { lit, weight, crowd, path } of lines) {
    const [x0, y0, x1, y1] = path;
    const size = Math.abs(weight) / largest;
    const usual = crowd > 80 ? 0.1 + 0.75 * size : 0.35 + 0.6 * size;
    pen.globalAlpha = lit === undefined ? usual : lit ? 1 : usual / 5;
    pen.lineWidth = (lit ? 1 : 0.5) + (crowd > 80 ? 3 : 4.5) * size;
    pen.strokeStyle = weight < 0 ? block.colours.negative : block.colours.positive;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + (x1 - x0) / 3, y0, x1 - (x1 - x0) / 3, y1, x1, y1);
    pen.stroke();
  }
  pen.globalAlpha = 1;
  for (const [depth, { boxes }] of columns.entries())
    for (const [unit, box] of boxes.entries()) paintUnit(pen, block, { depth, unit }, box);
}

/** Units drawn over one another, with the training rows. */
export function paintEnlarged(pen: Pen, block: NetworkBlock, places: Place[], box: Box) {
  const isMap = block.plane?.axes.length === 2;
  if (isMap) for (const place of places) paintUnit(pen, block, place, box, 150);
  // Along a curve, a row's height is its outcome, which only the output can be compared with.
  const hasPoints = isMap || places[0]?.depth === block.layers.length - 1;
  const points = bytes((hasPoints && block.plane?.points) || "");
  [pen.strokeStyle, pen.lineWidth] = ["rgba(255,255,255,0.8)", 0.6];
  for (let at = 0; at < points.length; at += 3) {
    const [x = 0, y = 0, mark = 0] = points.subarray(at, at + 3);
    const side = mark < 128 ? block.colours.negative : block.colours.positive;
    const shade = isMap && Math.abs(mark - 128) > 20 ? side : GREY;
    pen.fillStyle = block.classes[mark] ?? shade;
    pen.beginPath();
    const height = isMap ? box.y + (1 - y / 255) * box.height : up(box, y / 255);
    pen.arc(across(box, x / 255), height, 2.4, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
  if (!isMap) for (const place of places) paintUnit(pen, block, place, box);
}
