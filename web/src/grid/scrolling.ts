// Scrolling through more rows than a browser lets an element be high.
//
// A small scroll moves the rows by just as much, so that a wheel or a finger feels as it does
// anywhere. A leap, as from dragging the bar, goes to the same share of the table. Once all is at
// rest, the bar is put where it belongs.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Firefox stops at 17 million pixels, and Chromium at 33 million divided by the zoom. */
const MOST_HEIGHT = 2_000_000;
/** This near to either end, the bar and the rows move as one, so that they arrive together. */
const END = 100_000;
const LEAP = 2_000;
const REST_MS = 200;

export interface Viewport {
  /** How far down the rows one is, and how much further that is than the element has scrolled. */
  top: number;
  shift: number;
  left: number;
  width: number;
  height: number;
}

/** A position along a range of length `from`, as one along a range of length `to`. */
function rescaled(position: number, from: number, to: number): number {
  if (position <= END || from === to) return position;
  if (position >= from - END) return to - (from - position);
  return Math.round(END + ((position - END) * (to - 2 * END)) / (from - 2 * END));
}

export function useScrolling(element: RefObject<HTMLElement | null>, rowsHeight: number) {
  const bodyHeight = Math.min(rowsHeight, MOST_HEIGHT);
  const [viewport, setViewport] = useState({ top: 0, shift: 0, left: 0, width: 0, height: 0 });
  const now = useRef({ top: 0, bar: 0, beyond: 0, rest: 0 }).current;

  const barRange = (box: HTMLElement) => box.scrollHeight - box.clientHeight;

  function report(box: HTMLElement): void {
    const { scrollLeft: left, clientWidth: width, clientHeight: height } = box;
    now.bar = box.scrollTop;
    if (!now.beyond) now.top = now.bar;
    setViewport({ top: now.top, shift: now.top - now.bar, left, width, height });
  }

  function scrollTo({ top = now.top, left }: { top?: number; left?: number }): void {
    const box = element.current;
    if (!box) return;
    const range = barRange(box);
    now.top = Math.max(0, Math.min(top, range + now.beyond));
    box.scrollTo({ top: rescaled(now.top, range + now.beyond, range), left });
    report(box);
  }

  function onScroll(): void {
    const box = element.current;
    if (!box) return;
    const [bar, range] = [box.scrollTop, barRange(box)];
    if (now.beyond && bar !== now.bar) {
      const isLeap = Math.abs(bar - now.bar) > LEAP || bar <= 0 || bar >= range - 1;
      now.top = isLeap ? rescaled(bar, range, range + now.beyond) : now.top + bar - now.bar;
      clearTimeout(now.rest);
      now.rest = window.setTimeout(() => scrollTo({}), REST_MS);
    }
    report(box);
  }

  useLayoutEffect(() => {
    now.beyond = rowsHeight - bodyHeight;
    scrollTo({});
  }, [rowsHeight]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(onScroll);
    if (element.current) observer.observe(element.current);
    return () => {
      observer.disconnect();
      clearTimeout(now.rest);
    };
  }, []);

  return { viewport, bodyHeight, onScroll, scrollTo };
}
