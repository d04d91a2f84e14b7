// The shape that pycore/views/network.py sends.

/** A button, and the value of the setting `hidden` that it leads to. */
export interface Edit {
  label: string;
  hidden: string | null;
}

type Way = "rises" | "falls" | "both";

export interface Unit {
  name: string;
  label: string;
  summary?: string;
  /** Bytes from `low` to `high`, from the bottom left. A map has no colour at `middle`. */
  picture?: string;
  low: number;
  high: number;
  middle: number;
  /** The features that move it most, then a short name for the first, and which way it does. */
  bars?: { name: string; label: string; rise: number; fall: number; way: Way }[];
  strongest?: string;
  way?: Way;
}

export interface Layer {
  title: string;
  size: number;
  units: Unit[];
  /** The strongest come first, and are not in their own order. */
  is_ranked?: boolean;
  /** Floats: for each unit, its weight from each unit before it, and then its bias. */
  weights?: string;
  edits?: { more: Edit; fewer: Edit; remove: Edit };
}

export interface Plane {
  axes: { name: string; ticks: [number, string][] }[];
  cells: number;
  /** Three bytes for each row: across, up, and its class or else its outcome's level. */
  points: string;
}

export interface NetworkBlock {
  kind: "network";
  title: string;
  caption: string;
  source: string;
  is_untrained?: boolean;
  colours: { positive: string; negative: string };
  classes: string[];
  /** The output that is enlarged until a unit is chosen. */
  main: number;
  plane: Plane | null;
  layers: Layer[];
  losses: { name: string; colour: string; heights: number[] }[];
  deeper: Edit | null;
}

/** A unit, by its layer and its place there. */
export interface Place {
  depth: number;
  unit: number;
}

export function bytes(packed: string): Uint8Array {
  const text = atob(packed);
  const found = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) found[place] = text.charCodeAt(place);
  return found;
}

/** For each layer and each of its units, the weights in and then the bias. */
export function weightsOf({ layers }: NetworkBlock): Float32Array[][] {
  return layers.map(({ weights, units }) => {
    const all = new Float32Array(bytes(weights ?? "").buffer);
    const each = all.length / units.length;
    return units.map((_, unit) => all.subarray(unit * each, (unit + 1) * each));
  });
}

export const unitAt = (block: NetworkBlock, place: Place | null) =>
  place ? block.layers[place.depth]?.units[place.unit] : undefined;

export const figures = (value: number) => String(Number(value.toPrecision(3))).replace("-", "−");

export const ARROWS = { rises: "▲", falls: "▼", both: "◆" };

/** The words on a unit, or beneath its picture. */
export function tagOf({ label, way, strongest, bars }: Unit): string {
  if (label || !bars) return label;
  return way ? `${ARROWS[way]} ${strongest}` : "silent";
}
