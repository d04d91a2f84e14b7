// Code that is typed with no link to a project outlasts a reload too, unless it may be private.

import { effect } from "@preact/signals";
import { linkedPath } from "./desk";
import { keeping } from "./device";
import { project, scripts } from "./store";
import { get, put } from "./tab";

let isWhole = false;
export const isCodeHeld = () => isWhole;

export function holdCode(bringsBack: boolean): void {
  if (bringsBack) scripts.value = { ...JSON.parse(get("", "code") ?? "{}"), ...scripts.value };
  let before: Record<string, string> = {};
  // Code that was typed beside a person's table may quote it, even once that table is closed.
  let mayQuote: string[] = [];
  effect(() => {
    const [now, hasOwnTable] = [scripts.value, project.value.private.length > 0];
    mayQuote = Object.keys(now).filter(
      (name) => mayQuote.includes(name) || (hasOwnTable && now[name] !== before[name]),
    );
    before = now;
    const holds = !hasOwnTable && !linkedPath.value && keeping.value !== "on";
    const held = Object.entries(now).filter(([name]) => holds && !mayQuote.includes(name));
    const text = held.length ? JSON.stringify(Object.fromEntries(held)) : null;
    isWhole = put("", "code", text) && held.length === Object.keys(now).length;
  });
}
