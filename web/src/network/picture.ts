// The diagram as a PNG file, with the words that the page lays over its canvas.

import { fileName, save } from "../parts/save";
import { type NetworkBlock, tagOf, weightsOf } from "./block";
import { layOut } from "./layout";
import { paintDiagram, penFor } from "./paint";

const WIDTH = 900;
const MARGIN = 16;
const HEAD = 28;

export function savePicture(block: NetworkBlock, isUnfolded: boolean): void {
  const layout = layOut(block, WIDTH, isUnfolded);
  const [width, height] = [layout.width + 2 * MARGIN, layout.height + HEAD + 2 * MARGIN];
  const canvas = document.createElement("canvas");
  const pen = penFor(canvas, width, height, 2);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, width, height);
  pen.translate(MARGIN, MARGIN + HEAD);
  paintDiagram(pen, block, weightsOf(block), layout);
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#1b2030", "#8d94a8", 1];
  [pen.font, pen.textAlign, pen.textBaseline] = ["12px system-ui, sans-serif", "center", "middle"];
  for (const [depth, { title, size, units }] of block.layers.entries()) {
    const { x = 0, width = 0, boxes = [] } = layout.columns[depth] ?? {};
    const count = boxes.length < size ? `${boxes.length} of ${size}` : size;
    pen.fillText(`${title}: ${count}`, x + width / 2, -HEAD / 2, width);
    for (const [place, box] of boxes.entries()) {
      const unit = units[place];
      const y = box.y + (block.plane ? box.height + 11 : box.height / 2);
      pen.strokeRect(box.x, box.y, box.width, box.height);
      if (unit) pen.fillText(tagOf(unit), x + width / 2, y, width - 6);
    }
  }
  canvas.toBlob((blob) => blob && save(`${fileName(block.title)}.png`, [blob], "image/png"));
}
