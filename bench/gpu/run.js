// `npm run bench:gpu -- [names]`: times pipelines on WebGPU beside WGSL written by hand, on one device.
// The data is on the device before and after, and a time runs from the call until the device has finished.

import '../no-disk-cache.js';
import { compile, f32, image, toGpu, u16 } from 'polyloom/pipeline';
import { create } from 'webgpu';
import { blurs, matrixProducts } from './pipelines.js';
import { blurOfFloats, blurOfHalfWords, matrixProduct } from './shaders.js';

const [width, height, side] = [2048, 2048, 512];
const rounds = Number(process.env.ROUNDS ?? 31);
const tolerance = 1e-5;

const noise = (type, extents, scale) =>
  image(
    type.Array.from({ length: extents[0] * extents[1] }, (_, at) => scale * ((Math.abs(Math.sin(at)) * 1e4) % 1)),
    extents,
  );
const blurring = (type, scale, shaders) => () => ({
  inputs: { source: noise(type, [width, height], scale) },
  shaders: shaders(width, height),
  pipelines: blurs(type),
});
const problems = {
  'blur-u16': blurring(u16, 2 ** 14, blurOfHalfWords),
  'blur-f32': blurring(f32, 1, blurOfFloats),
  'matrix-product': () => ({
    inputs: { a: noise(f32, [side, side], 1), b: noise(f32, [side, side], 2) },
    shaders: matrixProduct(side),
    pipelines: matrixProducts(),
  }),
};

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

function stop(message) {
  console.error(message);
  process.exit(2);
}

const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !Object.hasOwn(problems, name));
if (unknown) stop(`There is no problem ${unknown}. They are: ${Object.keys(problems).join(', ')}.`);
// Dawn lasts only as long as this does.
globalThis.gpu = create([]);
const adapter = await globalThis.gpu.requestAdapter({ powerPreference: 'high-performance' });
if (!adapter) stop('WebGPU finds no adapter. Without a GPU, set VK_ICD_FILENAMES to the file that describes lavapipe.');
const device = await adapter.requestDevice();

function byHand({ code, blocks }, buffers) {
  const compute = { module: device.createShaderModule({ code }), entryPoint: 'main' };
  const pipeline = device.createComputePipeline({ layout: 'auto', compute });
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
  const group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  return () => {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    pass.dispatchWorkgroups(...blocks);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  };
}

async function contendersOf({ inputs, shaders, pipelines }) {
  const onDevice = {};
  for (const [name, it] of Object.entries(inputs)) onDevice[name] = await toGpu(it, { device });
  const [{ data, extents }] = Object.values(inputs);
  const expected = compile(pipelines.automatic)(inputs, extents).data;
  const blank = new data.constructor(data.length);
  const output = await toGpu(image(blank, extents), { device });
  const contender = async (label, isByHand, call) => {
    device.queue.writeBuffer(output.data, 0, blank);
    await call();
    const actual = (await output.read()).data;
    const isRight = expected.every((it, at) => Math.abs(actual[at] - it) <= tolerance * Math.abs(it));
    return { label, isByHand, call, isRight, times: [] };
  };
  const all = [];
  const buffers = Object.values(onDevice).map((it) => it.data);
  for (const [style, shader] of Object.entries(shaders))
    all.push(await contender(`WGSL, ${style}`, true, byHand(shader, [...buffers, output.data])));
  for (const [style, pipeline] of Object.entries(pipelines)) {
    const run = compile(pipeline, { target: 'webgpu', math: 'fast', fallback: 'throw', device });
    all.push(await contender(`Polyloom, ${style}`, false, () => run.async(onDevice, output)));
  }
  return all;
}

const { vendor, architecture, device: model, description } = adapter.info;
console.log(`Adapter: ${[vendor, architecture, model, description].filter(Boolean).join(', ')}
Medians of ${rounds} rounds: milliseconds, and the speed beside the fastest hand-written shader in the same round.`);
for (const [name, make] of Object.entries(problems)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const problem = make();
  const contenders = await contendersOf(problem);
  for (let round = 0; round < rounds; round++) {
    for (const it of contenders) {
      const start = performance.now();
      await it.call();
      it.times.push(performance.now() - start);
    }
  }
  const [peer] = contenders.filter((it) => it.isByHand).toSorted((a, b) => median(a.times) - median(b.times));
  console.log(`\n${name}, ${Object.values(problem.inputs)[0].extents.join(' x ')}`);
  for (const { label, times, isRight } of contenders) {
    const speed = median(times.map((time, round) => peer.times[round] / time));
    const figures = `${median(times).toFixed(2).padStart(9)}${speed.toFixed(2).padStart(7)}x`;
    console.log(`  ${label.padEnd(40)}${figures}${isRight ? '' : '  WRONG RESULT'}`);
    if (!isRight) process.exitCode = 1;
  }
}
device.destroy();
