/** Images that stay on the device from one call to the next. */

import { isRecord } from '../../../js/properties.ts';
import type { FuncDefinition } from '../../../pipeline/definitions.ts';
import { CallSite } from '../../../pipeline/errors.ts';
import { Batch } from '../../../runtime/gpu/batch.ts';
import { usages, wholeWords } from '../../../runtime/gpu/buffer-pool.ts';
import { openGpu, type Gpu } from '../../../runtime/gpu/device.ts';
import { GpuUnavailable } from '../../../runtime/gpu/errors.ts';
import { checkBufferSize } from '../../../runtime/gpu/limits.ts';
import { classOf, viewTypes } from '../../../runtime/views.ts';
import { show } from '../../show.ts';
import { GpuImage, type KeptImage } from '../gpu-image.ts';
import { checkLength, Image, type TypedArray } from '../image.ts';
import { Misuse, withSite } from '../misuse.ts';
import { checkDevice } from '../options.ts';
import { spanOf, type Layout } from '../region.ts';
import { bytesOf, elementNameOf } from '../storage.ts';

interface ArrayType {
  new (buffer: ArrayBuffer, offset: number, length: number): TypedArray;
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
}

const asMisuse = (error: unknown, subject: string) =>
  error instanceof GpuUnavailable ? new Misuse(error.subject || subject, error.message, error.help) : error;

/** For a function that the user calls. */
async function reporting<Result>(subject: string, action: () => Promise<Result>): Promise<Result> {
  const site = new CallSite();
  try {
    return await action();
  } catch (error) {
    throw withSite(asMisuse(error, subject), site);
  }
}

class Kept<Data extends TypedArray> extends GpuImage implements KeptImage<Data> {
  readonly arrayType: string;
  readonly #gpu: Gpu;
  readonly #type: ArrayType;

  constructor(gpu: Gpu, buffer: GPUBuffer, type: ArrayType, layout: Layout) {
    super(buffer, layout);
    this.arrayType = type.name;
    this.#gpu = gpu;
    this.#type = type;
  }

  read(): Promise<Image<Data>> {
    return reporting('read', async () => {
      const batch = new Batch(this.#gpu, 'read');
      let copy = new ArrayBuffer(0);
      batch.download(batch.borrow('read', this.data, this.data.size), (bytes) => (copy = bytes.slice(0)));
      await batch.finish();
      return new Image(new this.#type(copy, 0, spanOf(this).end) as Data, this);
    });
  }

  destroy(): void {
    this.data.destroy();
  }
}

async function newKept<Data extends TypedArray>(gpu: Gpu, name: string, type: ArrayType, layout: Layout) {
  const size = wholeWords(spanOf(layout).end * type.BYTES_PER_ELEMENT);
  checkBufferSize(gpu.limits, name, size);
  const buffer = await gpu.checked(name, () => gpu.device.createBuffer({ label: name, size, usage: usages.storage }));
  return new Kept<Data>(gpu, buffer, type, layout);
}

/** Puts a new image on the device in the place of each output that has no data. */
export async function keptOutputs(
  device: GPUDevice | undefined,
  funcs: readonly FuncDefinition[],
  outputs: readonly (readonly Layout[])[],
): Promise<Layout[][]> {
  try {
    const gpu = await openGpu(device);
    const made = funcs.map(({ name, types }, at) =>
      outputs[at].map(async (it, component) =>
        'data' in it ? it : newKept(gpu, name, viewTypes[elementNameOf(types[component])], it),
      ),
    );
    return await Promise.all(made.map((images) => Promise.all(images)));
  } catch (error) {
    throw asMisuse(error, funcs[0].name);
  }
}

/** A copy of an image on the device, for calls to share. */
export function toGpu<Data extends TypedArray>(
  image: Image<Data>,
  options: { readonly device?: GPUDevice } = {},
): Promise<KeptImage<Data>> {
  return reporting('toGpu', async () => {
    if (!(image instanceof Image))
      throw new Misuse('toGpu', `expected an image, but got ${show(image)}`, 'pass image(data, extents)');
    if (!isRecord(options) || Object.keys(options).some((name) => name !== 'device'))
      throw new Misuse('toGpu', 'the options must be an object such as { device }');
    checkLength('toGpu', image.data, image);
    const gpu = await openGpu(checkDevice('toGpu', options.device));
    const type = Object.values(viewTypes).find(({ name }) => name === classOf(image.data));
    if (!type) throw new Misuse('toGpu', `no pipeline takes a ${classOf(image.data)}`);
    const kept = await newKept<Data>(gpu, 'toGpu', type, image);
    const batch = new Batch(gpu, 'toGpu');
    batch.upload('toGpu', bytesOf(image.data, 0, spanOf(image).end), batch.borrow('toGpu', kept.data, kept.data.size));
    await batch.finish();
    return kept;
  });
}
