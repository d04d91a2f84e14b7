// A browser does not say whether the page is being reloaded or closed. Only the keys give it away.

const MOST_DELAY_MS = 1000;
let pressedAt = Number.NEGATIVE_INFINITY;

export const isReloading = () => performance.now() - pressedAt < MOST_DELAY_MS;

addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  const isReload = key === "F5" || ((ctrlKey || metaKey) && /^r$/i.test(key));
  pressedAt = isReload ? performance.now() : Number.NEGATIVE_INFINITY;
});
