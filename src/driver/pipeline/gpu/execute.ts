/** Runs the dispatches of one call on a device, with its images brought there and back. */

import { layoutOf, packUniforms, type Layout } from '../../../backends/gpu/layout.ts';
import { defined } from '../../../core/diagnostics.ts';
import type { Buffer } from '../../../core/types.ts';
import { UnsupportedOnGpu, type GpuKernel } from '../../../loops/gpu-kernel.ts';
import { Batch, type Slot } from '../../../runtime/gpu/batch.ts';
import { usageBits } from '../../../runtime/gpu/buffer-pool.ts';
import type { Gpu } from '../../../runtime/gpu/device.ts';
import { GpuUnavailable } from '../../../runtime/gpu/errors.ts';
import type { Shader } from '../../../runtime/gpu/limits.ts';
import { shaderOf as printShader } from '../../gpu/shader.ts';
import type { Call } from '../assumptions.ts';
import { GpuImage } from '../gpu-image.ts';
import type { Image } from '../image.ts';
import { Misuse } from '../misuse.ts';
import { forEachIndex, sizeOf, spanOf } from '../region.ts';
import type { Demanded } from '../launcher.ts';
import { bytesOf, shareBytes } from '../storage.ts';
import type { Dispatch, Intermediate } from './plan.ts';
import type { GpuVersion } from './version.ts';

export type AnyImage = Image | GpuImage;

const shaders = new WeakMap<GpuKernel, (Shader & { readonly layout: Layout }) | GpuUnavailable>();

/** Or why the kernel has none. */
export function shaderOf(kernel: GpuKernel): (Shader & { readonly layout: Layout }) | GpuUnavailable {
  if (!shaders.has(kernel)) {
    const layout = layoutOf(kernel);
    const { name } = kernel;
    try {
      shaders.set(kernel, { ...printShader(kernel, layout), layout });
    } catch (error) {
      if (!(error instanceof UnsupportedOnGpu)) throw error;
      shaders.set(kernel, new GpuUnavailable(name, error.message.replace(name, 'it')));
    }
  }
  return defined(shaders.get(kernel), kernel.name);
}

/** What lies between the elements of an image is left as it is. */
function receive(image: Image, bytes: ArrayBuffer): void {
  const { end } = spanOf(image);
  const width = image.data.BYTES_PER_ELEMENT;
  const [from, to] = [new Uint8Array(bytes, 0, end * width), bytesOf(image.data, 0, end)];
  if (sizeOf(image) === end) return to.set(from);
  forEachIndex(image, (index) => {
    for (let byte = index * width; byte < (index + 1) * width; byte++) to[byte] = from[byte];
  });
}

function checkApart(outputs: readonly (readonly [Buffer, AnyImage])[]): void {
  const overlap = (a: AnyImage, b: AnyImage) =>
    a instanceof GpuImage || b instanceof GpuImage ? a.data === b.data : shareBytes(a, b);
  for (const [at, [{ name }, image]] of outputs.entries()) {
    const rival = outputs.slice(0, at).find(([, other]) => overlap(image, other));
    if (rival)
      throw new Misuse(name, `its image overlaps that of ${rival[0].name}`, 'give each output memory of its own');
  }
}

/** Rejects with a `GpuUnavailable` before it has written any of the host's arrays, or not at all. */
export async function execute(
  gpu: Gpu,
  { binding }: GpuVersion,
  dispatches: readonly Dispatch[],
  call: Call<AnyImage>,
  demanded: Demanded,
): Promise<void> {
  const outputs = binding.outputs.flatMap((images, at) =>
    images.map(({ buffer }, component) => [buffer, call.outputs[at][component]] as const),
  );
  checkApart(outputs);
  const batch = new Batch(gpu, outputs.map(([{ name }]) => name).join(', '));
  const slots = new Map<Buffer | Intermediate, Slot>();
  const sizeIn = ({ element }: Buffer, end: number) => (end * element.bits) / 8;

  for (const [at, images] of [...binding.inputs.values()].entries()) {
    for (const [component, { buffer }] of images.entries()) {
      const [image, region] = [call.inputs[at][component], demanded[at]];
      const end = region ? spanOf(image, region).end : 0;
      if (!(image instanceof GpuImage) || end === 0) {
        slots.set(
          buffer,
          batch.upload(buffer.name, image instanceof GpuImage ? new Uint8Array() : bytesOf(image.data, 0, end)),
        );
        continue;
      }
      const slot = batch.borrow(buffer.name, image.data, sizeIn(buffer, end));
      const isWritten = outputs.some(([, { data }]) => data === image.data);
      if (isWritten && !(image.data.usage & usageBits.COPY_SRC))
        throw new Misuse(
          buffer.name,
          'its buffer is also an output, and cannot be copied',
          'give it the usage COPY_SRC',
        );
      slots.set(buffer, isWritten ? batch.copy(buffer.name, slot) : slot);
    }
  }
  for (const [buffer, image] of outputs) {
    const bytes = sizeIn(buffer, spanOf(image).end);
    const slot =
      image instanceof GpuImage ? batch.borrow(buffer.name, image.data, bytes) : batch.allocate(buffer.name, bytes);
    slots.set(buffer, slot);
    if (!(image instanceof GpuImage)) batch.download(slot, (result) => receive(image, result));
  }

  const lastUses = new Map(dispatches.flatMap((dispatch) => dispatch.buffers.map((it) => [it, dispatch] as const)));
  for (const dispatch of dispatches) {
    const { launch, blocks, values, buffers } = dispatch;
    const shader = shaderOf(launch.kernel);
    if (shader instanceof GpuUnavailable) throw shader;
    const own = buffers.filter((it) => 'bytes' in it);
    for (const it of own) if (!slots.has(it)) slots.set(it, batch.allocate(it.name, it.bytes));
    const slotOf = (it: Buffer | Intermediate) => defined(slots.get(it), it.name);
    batch.dispatch(shader, buffers.map(slotOf), blocks, (first) => packUniforms(shader.layout, first, values));
    for (const it of own) if (lastUses.get(it) === dispatch) batch.release(slotOf(it));
  }
  await batch.finish();
}
