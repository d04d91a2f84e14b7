// The peers' side of the browser benchmarks. Each function returns seconds.

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function useBackend(name) {
  tf.enableProdMode();
  tf.wasm.setWasmPaths("node_modules/@tensorflow/tfjs-backend-wasm/dist/");
  if (!(await tf.setBackend(name))) throw new Error(`No ${name} backend`);
}

async function rowsOf(address) {
  const text = await (await fetch(address)).text();
  return Papa.parse(text, { dynamicTyping: true, skipEmptyLines: true }).data.slice(1);
}

window.fit = async ({ backend, address, hidden, classes, batchSize, epochs }) => {
  await useBackend(backend);
  const rows = await rowsOf(address);
  const x = tf.tensor2d(rows.map((row) => row.slice(0, -1)));
  const y = tf
    .oneHot(
      rows.map((row) => row.at(-1)),
      classes,
    )
    .toFloat();
  const layers = [...hidden, classes].map((units, depth) =>
    tf.layers.dense({
      units,
      activation: depth < hidden.length ? "relu" : "softmax",
      ...(depth ? {} : { inputShape: [x.shape[1]] }),
    }),
  );
  const model = tf.sequential({ layers });
  model.compile({ optimizer: tf.train.adam(0.001), loss: "categoricalCrossentropy" });
  const seconds = await timed(() =>
    model.fit(x, y, { batchSize, epochs, verbose: 0, yieldEvery: "never" }),
  );
  tf.dispose([x, y]);
  return seconds;
};

window.minimize = async ({ backend, address, epochs }) => {
  await useBackend(backend);
  const rows = await rowsOf(address);
  const powers = tf.tensor2d(rows.map(([x]) => [x ** 3, x ** 2, x, 1]));
  const y = tf.tensor2d(rows.map((row) => [row[1]]));
  const coefficients = tf.variable(tf.randomUniform([4, 1]));
  const optimizer = tf.train.sgd(0.5);
  return timed(() => {
    for (let step = 0; step < epochs; step++) {
      optimizer.minimize(() => powers.matMul(coefficients).sub(y).square().mean());
    }
    return coefficients.data();
  });
};

window.parse = (file) =>
  timed(() => new Promise((complete) => Papa.parse(file, { dynamicTyping: true, complete })));
