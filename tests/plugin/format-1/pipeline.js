// polyloom:pipeline
import { availableThreads, builtProgram, PipelineError } from "polyloom/runtime";
import { support } from "polyloom/runtime";
var CallSite = class {
  toString() {
    return "";
  }
};
var viewTypes = {
  i8: Int8Array,
  u8: Uint8Array,
  u8clamped: Uint8ClampedArray,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array
};
function builtIn(name, part) {
  const prototype = Object.getPrototypeOf(Uint8Array.prototype);
  return Reflect.get(Object.getOwnPropertyDescriptor(prototype, name), part);
}
function createAccessors() {
  const getLength = builtIn("length", "get");
  const getByteOffset = builtIn("byteOffset", "get");
  const getBuffer = builtIn("buffer", "get");
  const getTag = builtIn(Symbol.toStringTag, "get");
  const set = builtIn("set", "value");
  return {
    _R: (array) => getLength.call(array),
    _S: (array) => getByteOffset.call(array),
    _T: (array) => getBuffer.call(array),
    _U: (value) => getTag.call(value) !== void 0,
    /** The name of the built-in class, so 'Uint8Array' for a Buffer. */
    _V: (array) => getTag.call(array),
    _W: (target, source, offset) => set.call(target, source, offset)
  };
}
var { _R: lengthOf, _S: byteOffsetOf, _T: bufferOf, _U: isTypedArray, _V: classOf, _W: setElements } = createAccessors();
function show(value) {
  if (typeof value === "string") return `'${value.slice(0, 40)}'`;
  return typeof value === "object" && value !== null ? "an object" : typeof value === "function" ? "a function" : String(value);
}
var generalBound = 2 ** 16;
var rankOf = (source) => (source.kind === "func" ? source.variables : source.mins).length;
function numbersOf({ parameters, inputs, outputs }) {
  const numbers = [];
  for (const value of parameters) {
    if (typeof value === "number") numbers.push(value);
    else numbers.push(Number(BigInt.asUintN(32, value >> 32n)), Number(BigInt.asUintN(32, value)));
  }
  for (const group of [inputs, outputs]) {
    for (const images of group) {
      numbers.push(...images[0].mins, ...images[0].extents);
      for (const { offset, strides } of images) numbers.push(offset, ...strides);
    }
  }
  return numbers;
}
var GpuImage = class {
  /** The layout must have been checked. */
  constructor(data, { extents, mins, strides, offset }) {
    this.data = data;
    this.extents = Object.freeze(extents);
    this.mins = Object.freeze(mins);
    this.strides = Object.freeze(strides);
    this.offset = offset;
  }
};
var [mapRead, copySource, copyTarget, uniform, storage] = [1, 4, 8, 64, 128];
var usages = {
  storage: storage | copySource | copyTarget,
  uniform: uniform | copyTarget,
  staging: mapRead | copyTarget
};
var usageBits = { STORAGE: storage, COPY_SRC: copySource, COPY_DST: copyTarget };
var idleLimit = 512 << 20;
var isGpuBuffer = (value) => typeof value?.mapAsync === "function";
var Misuse = class extends Error {
  constructor(subject, problem, help = "") {
    super(problem);
    this.subject = subject;
    this.help = help;
  }
};
var isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
var withSite = (error, site) => error instanceof Misuse ? new PipelineError(error.subject, error.message, error.help, site ?? new CallSite()) : error;
function located(action) {
  try {
    return action();
  } catch (error) {
    throw withSite(error);
  }
}
var areSame = (a, b) => a.length === b.length && a.every((value, at) => Object.is(value, b[at]));
var isEmpty = ({ extents }) => extents.includes(0);
var sizeOf = ({ extents }) => extents.reduce((size, extent) => size * extent, 1);
var emptyRegion = (rank) => ({
  mins: Array.from({ length: rank }, () => 0),
  extents: Array.from({ length: rank }, () => 0)
});
var covers = (outer, inner) => isEmpty(inner) || inner.mins.every((min, at) => min >= outer.mins[at] && min + inner.extents[at] <= outer.mins[at] + outer.extents[at]);
var describeRegion = ({ mins, extents }) => `mins [${mins.join(", ")}] and extents [${extents.join(", ")}]`;
function denseLayout({ mins, extents }) {
  let next = 1;
  const strides = extents.map((extent) => {
    const stride = next;
    next *= Math.max(1, extent);
    return stride;
  });
  return { mins, extents, strides, offset: 0 };
}
var indexOf = ({ mins, strides, offset }, coordinates) => coordinates.reduce((index, coordinate, at) => index + (coordinate - mins[at]) * strides[at], offset);
function spanOf(layout, region = layout) {
  if (isEmpty(region)) return { start: 0, end: 0 };
  let start = indexOf(layout, region.mins);
  let last = start;
  layout.strides.forEach((stride, at) => {
    if (stride < 0) start += stride * (region.extents[at] - 1);
    else last += stride * (region.extents[at] - 1);
  });
  return { start, end: last + 1 };
}
function forEachIndex({ extents, strides, offset }, visit) {
  const walk = (dimension, first) => {
    if (dimension < 0) return visit(first);
    for (let at = 0; at < extents[dimension]; at++) walk(dimension - 1, first + at * strides[dimension]);
  };
  walk(extents.length - 1, offset);
}
function overlapsItself(layout) {
  if (isEmpty(layout)) return false;
  const steps = layout.strides.map((stride, at) => [Math.abs(stride), layout.extents[at]]);
  let reach = 0;
  const isNested = steps.toSorted(([a], [b]) => a - b).every(([stride, extent]) => {
    const clears = extent === 1 || stride > reach;
    reach += stride * (extent - 1);
    return clears;
  });
  if (isNested) return false;
  const { end } = spanOf(layout);
  if (sizeOf(layout) > end) return true;
  const seen = new Uint8Array(end);
  forEachIndex(layout, (index) => seen[index] = 1);
  return seen.reduce((count, mark) => count + mark, 0) < sizeOf(layout);
}
var coordinateLimit = 2 ** 31;
var Image = class _Image {
  /** The layout must have been checked, and its lists are not copied. */
  constructor(data, { extents, mins, strides, offset }) {
    this.data = data;
    this.extents = Object.freeze(extents);
    this.mins = Object.freeze(mins);
    this.strides = Object.freeze(strides);
    this.offset = offset;
    Object.freeze(this);
  }
  get(...coordinates) {
    return this.data[this.checkedIndex(coordinates)];
  }
  /** The same as `get`. */
  at(...coordinates) {
    return this.data[this.checkedIndex(coordinates)];
  }
  /** Takes the coordinates and then the value. */
  set(...coordinatesAndValue) {
    const value = coordinatesAndValue.pop();
    this.data[this.checkedIndex(coordinatesAndValue)] = value;
  }
  /** A view of a part, in which each element keeps its coordinates. */
  crop(mins, extents) {
    return located(() => {
      const part = checkRegion("crop", extents, mins);
      if (part.extents.length !== this.extents.length || !covers(this, part))
        throw new Misuse("crop", `an image with ${describeRegion(this)} has no part with ${describeRegion(part)}`);
      const { start, end } = spanOf(this, part);
      return new _Image(this.data.subarray(start, end), layoutOf(part, this.strides));
    });
  }
  /** A view of the same elements, whose coordinates start at `mins`. */
  withMins(mins) {
    return located(() => new _Image(this.data, layoutOf(checkRegion("withMins", this.extents, mins), this.strides)));
  }
  /** The elements, with the first dimension changing fastest. */
  toArray() {
    const values = [];
    forEachIndex(this, (index) => values.push(this.data[index]));
    return values;
  }
  checkedIndex(coordinates) {
    const { mins, extents } = this;
    const isInside = (it, at) => Number.isInteger(it) && it >= mins[at] && it < mins[at] + extents[at];
    if (coordinates.length === extents.length && coordinates.every(isInside)) return indexOf(this, coordinates);
    throw new RangeError(`an image with ${describeRegion(this)} has no element (${coordinates.map(show).join(", ")})`);
  }
};
var hasData = (layout) => layout instanceof Image || layout instanceof GpuImage;
function checkImage(subject, data, layout) {
  if (isGpuBuffer(data)) {
    if (data.usage & usageBits.STORAGE) return new GpuImage(data, layout);
    throw new Misuse(subject, "no shader can use this GPUBuffer", "create it with the usage STORAGE");
  }
  if (!isTypedArray(data))
    throw new Misuse(subject, `the data must be a typed array, not ${show(data)}`, "make one with `Float32Array.from`");
  checkLength(subject, data, layout);
  return new Image(data, layout);
}
function checkLength(subject, data, layout) {
  const { end } = spanOf(layout);
  if (lengthOf(data) >= end) return;
  const shape = `extents [${layout.extents.join(", ")}] with strides [${layout.strides.join(", ")}]`;
  throw new Misuse(subject, `${shape} need ${end} elements, and the array has ${lengthOf(data)}`);
}
function checkLayout(subject, given) {
  const region = checkRegion(subject, given.extents, given.mins);
  if (given.strides === void 0) return denseLayout(region);
  return layoutOf(region, checkIntegers(subject, "strides", given.strides, 1 - coordinateLimit, region.extents.length));
}
function layoutOf({ mins, extents }, strides) {
  const offset = strides.reduce((sum, stride, at) => sum + Math.max(0, -stride) * Math.max(0, extents[at] - 1), 0);
  return { mins, extents, strides, offset };
}
function checkRegion(subject, givenExtents, givenMins) {
  const extents = checkIntegers(subject, "extents", givenExtents, 0);
  if (givenMins === void 0) return { mins: extents.map(() => 0), extents };
  const region = { mins: checkIntegers(subject, "mins", givenMins, -coordinateLimit, extents.length), extents };
  if (region.mins.some((min, at) => min + extents[at] > coordinateLimit))
    throw new Misuse(subject, `${describeRegion(region)} reach past the largest i32`);
  return region;
}
function checkIntegers(subject, name, list, least, rank) {
  if (!Array.isArray(list)) throw new Misuse(subject, `${name} must be an array of integers, not ${show(list)}`);
  if (rank !== void 0 && list.length !== rank)
    throw new Misuse(subject, `there are ${rank} extents but ${list.length} ${name}`, "give one for each dimension");
  return Array.from(list, (value, at) => {
    if (typeof value === "number" && Number.isInteger(value) && value >= least && value < coordinateLimit)
      return value + 0;
    const legal = `an integer from ${least} to ${coordinateLimit - 1}`;
    throw new Misuse(subject, `${name}[${at}] must be ${legal}, not ${show(value)}`);
  });
}
var { copyBytes, isHeapArray, isProxy, placeResult, unshared, warn } = support;
var heapResultBytes = 1 << 16;
var elementNameOf = ({ name }) => name === "bool" ? "u8" : name;
var bytesPerElement = (type) => type.element.bits / 8;
function newImage(subject, type, region, contents, target = "wasm") {
  const length = sizeOf(region);
  const bytes = length * bytesPerElement(type);
  const View = viewTypes[elementNameOf(type)];
  try {
    const place = target === "wasm" && bytes >= heapResultBytes ? placeResult(bytes, contents) : void 0;
    const data = place ? new View(place.buffer, place.address, length) : new View(length);
    return new Image(data, denseLayout({ mins: [...region.mins], extents: [...region.extents] }));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Misuse(subject, `there is no memory for an image with ${describeRegion(region)}`);
  }
}
function copyOf(original, type, region = original) {
  const { start, end } = spanOf(original, region);
  const data = new viewTypes[elementNameOf(type)](spanOf(original).end);
  setElements(data, original.data.subarray(start, end), start);
  return new Image(data, original);
}
function scatter(source, target) {
  let next = 0;
  forEachIndex(target, (index) => target.data[index] = source.data[next++]);
}
function shareBytes(a, b) {
  if (bufferOf(a.data) !== bufferOf(b.data) && !(isHeapArray(a.data) && isHeapArray(b.data))) return false;
  const taken = new Uint8Array(spanOf(a).end);
  forEachIndex(a, (index) => taken[index] = 1);
  const distance = byteOffsetOf(b.data) - byteOffsetOf(a.data);
  const [width, step] = [a.data.BYTES_PER_ELEMENT, b.data.BYTES_PER_ELEMENT];
  let isShared = false;
  forEachIndex(b, (index) => {
    const first = distance + index * step;
    for (let byte = first; byte < first + step; byte += width) isShared ||= taken[Math.floor(byte / width)] === 1;
  });
  return isShared;
}
var counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
function checkArguments(signature, args, outputs, need) {
  const { inputs, parameters } = signature;
  const subject = signature.outputs[0].name;
  const given = args ?? {};
  const legal = () => {
    const names = [...inputs, ...parameters].map(({ name }) => name);
    return names.length > 0 ? `the arguments are { ${names.join(", ")} }` : "it takes none, so pass {}";
  };
  if (!isRecord(given) || given instanceof Image)
    throw new Misuse(subject, "the first argument must be an object with the inputs and params by name", legal());
  for (const name of Object.keys(given)) {
    if (inputs.some((it) => it.name === name) || parameters.some((it) => it.name === name)) continue;
    throw new Misuse(subject, `it has no input or param named ${show(name)}`, legal());
  }
  const lookUp = (name) => name in Object.prototype && !Object.hasOwn(given, name) ? void 0 : given[name];
  const required = ({ name, kind }) => {
    const value = lookUp(name);
    if (value !== void 0) return value;
    throw new Misuse(name, `this ${kind === "input" ? "input" : "param"} of ${subject} is missing`, legal());
  };
  const present = need === "nothing" ? inputs.filter(({ name }) => lookUp(name) !== void 0) : inputs;
  const checked = {
    inputs: new Map(present.map((input) => [input, checkInput(input, required(input), need)])),
    parameters: new Map(parameters.map((parameter) => [parameter, checkParameter(parameter, required(parameter))])),
    outputs: checkOutputs(signature, outputs)
  };
  if (need !== "data" || signature.isOnGpu) return checked;
  const stray = inputs.find((it) => checked.inputs.get(it) instanceof GpuImage) ?? signature.outputs.find((_, at) => checked.outputs[at].some((it) => it instanceof GpuImage));
  if (!stray) return checked;
  throw new Misuse(
    stray.name,
    "its image lies on a GPU",
    "compile with target: 'webgpu', or read the image back first"
  );
}
function checkParameter({ name, type }, value) {
  const refuse = (legal) => new Misuse(name, `this param has the type ${type.name}, which cannot hold ${show(value)}`, `pass ${legal}`);
  if (type.kind === "bool") {
    if (typeof value === "boolean" || value === 0 || value === 1) return Number(value);
    throw refuse("true or false");
  }
  if (type.kind === "float") {
    if (typeof value !== "number") throw refuse("a number");
    return type.bits === 32 ? Math.fround(value) : value;
  }
  const least = type.kind === "signed" ? -(2 ** (type.bits - 1)) : 0;
  const past = type.kind === "signed" ? -least : 2 ** type.bits;
  const isWhole = typeof value === "bigint" || typeof value === "number" && Number.isSafeInteger(value);
  if (isWhole && value >= least && value < past) return type.bits === 64 ? BigInt(value) : Number(value) + 0;
  throw refuse(`an integer from ${BigInt(least)} to ${BigInt(past) - 1n}${type.bits === 64 ? ", as a bigint" : ""}`);
}
function checkInput(input, value, need) {
  const layout = isTypedArray(value) ? void 0 : layoutOf2(input, input.types[0], value);
  if (layout && (need !== "data" || hasData(layout))) return layout;
  const what = isTypedArray(value) ? `a bare ${classOf(value)}` : Array.isArray(value) ? "an array" : show(value);
  throw new Misuse(input.name, `this input must be an image, not ${what}`, "pass image(data, extents)");
}
function layoutOf2(source, type, value) {
  const { name } = source;
  let layout;
  if (value instanceof Image) {
    checkLength(name, value.data, layout = value);
  } else if (value instanceof GpuImage) {
    layout = value;
  } else if (Array.isArray(value)) {
    layout = checkLayout(name, { extents: value });
  } else if (isRecord(value) && "extents" in value) {
    layout = checkLayout(name, value);
    if (value.data !== void 0) layout = checkImage(name, value.data, layout);
  } else return void 0;
  const rank = rankOf(source);
  if (layout.extents.length !== rank) {
    const problem = `it has ${counted(rank, "dimension")}, but was given the extents [${layout.extents.join(", ")}]`;
    throw new Misuse(name, problem, `give it ${counted(rank, "extent")}`);
  }
  if (layout instanceof Image) checkElements(name, type, classOf(layout.data));
  if (layout instanceof GpuImage) checkBuffer(name, type, layout);
  return layout;
}
function checkBuffer(name, type, image) {
  if (image.arrayType) checkElements(name, type, image.arrayType);
  const bytes = Math.ceil(spanOf(image).end * bytesPerElement(type) / 4) * 4;
  if (image.data.size < bytes)
    throw new Misuse(name, `its image of ${type.name} needs ${bytes} bytes, and the GPUBuffer has ${image.data.size}`);
}
function checkElements(name, type, found) {
  const expected = viewTypes[elementNameOf(type)].name;
  if (found === expected || expected === "Uint8Array" && found === "Uint8ClampedArray") return;
  const others = expected === "Uint8Array" ? ", Uint8ClampedArray or Buffer" : "";
  throw new Misuse(name, `its type is ${type.name}, but its image is a ${found}`, `pass a ${expected}${others}`);
}
var isExtents = (value) => Array.isArray(value) && value.every((it) => typeof it !== "object");
function checkOutputs({ outputs, isList }, given) {
  const isShared = given === void 0 || isExtents(given) || isRecord(given) && given.data === void 0;
  if (!isList || isShared) return outputs.map((func) => checkOutput(func, given));
  if (Array.isArray(given) && given.length === outputs.length)
    return outputs.map((func, at) => checkOutput(func, given[at]));
  throw new Misuse(
    outputs.map(({ name }) => name).join(", "),
    `this pipeline has ${counted(outputs.length, "output")}`,
    "pass a list with extents or an image for each, or one list of extents for all"
  );
}
function checkOutput(func, given) {
  const { name, types } = func;
  const value = given ?? (rankOf(func) === 0 ? [] : given);
  const parts = Array.isArray(value) && !isExtents(value) ? value : [value];
  const images = types.length > 1 ? `a list of ${types.length} images` : "an image";
  const refuse = (problem) => new Misuse(name, problem, `pass the extents of the output, or ${images} to fill`);
  const isShared = parts.length === 1 && !(isRecord(parts[0]) && parts[0].data !== void 0);
  if (parts.length !== types.length && !isShared)
    throw refuse(`it has ${counted(types.length, "value")}, but was given ${counted(parts.length, "image")}`);
  const layouts = types.map((type, at) => {
    const part = parts[isShared ? 0 : at];
    const layout = layoutOf2(func, type, part);
    if (!layout) throw refuse(`the output cannot be ${isTypedArray(part) ? `a bare ${classOf(part)}` : show(part)}`);
    if (!hasData(layout)) return denseLayout(layout);
    if (overlapsItself(layout)) {
      const shape = `extents [${layout.extents.join(", ")}] and strides [${layout.strides.join(", ")}]`;
      throw new Misuse(name, `its image overlaps itself, with ${shape}`, "give each coordinate an element of its own");
    }
    return layout;
  });
  const [first] = layouts;
  const odd = layouts.find((it) => !areSame(it.mins, first.mins) || !areSame(it.extents, first.extents));
  if (!odd) return layouts;
  throw new Misuse(
    name,
    `one of its images has ${describeRegion(first)}, and another ${describeRegion(odd)}`,
    "the images of a tuple cover the same region"
  );
}
var InternalError = class extends Error {
  constructor() {
    super(...arguments);
    this.name = "InternalError";
  }
};
function tooSmall(input, given, needed, readers) {
  const ranges = needed.mins.map((min, at) => `[${min}, ${min + needed.extents[at] - 1}]`).join(" x ");
  const shown = readers.length > 3 ? [...readers.slice(0, 3), "others"] : readers;
  return new Misuse(
    input.name,
    `this input is too small: it has ${describeRegion(given)}, and is read over ${ranges} by ${shown.join(", ")}`,
    `it must cover ${describeRegion(needed)}; or ask for a smaller output, or read it through a boundary condition such as repeatEdge`
  );
}
function* waitFor(promise) {
  return yield promise;
}
function finishNow(steps) {
  const step = steps.next();
  if (!step.done) throw new InternalError("a synchronous call had to wait");
  return step.value;
}
async function finishLater(steps) {
  let step = steps.next();
  while (!step.done) step = steps.next(await step.value);
  return step.value;
}
var valuesPerImage = 3;
var Launcher = class {
  constructor(pipeline, limits) {
    this.pipeline = pipeline;
    this.limits = limits;
  }
  /** No output is empty. */
  *run(call, isAsync) {
    const { numbers, version, demanded } = this.prepare(call);
    const values = [...numbers];
    const pass = (image, region) => {
      const { start, end } = region ? spanOf(image, region) : { start: 0, end: 0 };
      values.push(image.data, start, end);
    };
    call.inputs.forEach((images, at) => images.forEach((image) => pass(image, demanded[at])));
    for (const images of call.outputs) for (const image of images) pass(image, image);
    const runnable = version.load();
    const threads = version.isParallel ? Math.min(this.limits.threads, availableThreads(!isAsync)) : 1;
    runnable.plan(values);
    const result = isAsync ? yield* waitFor(runnable.runAsync(values, threads)) : runnable.run(values, threads);
    if ("reason" in result) return yield* this.recover(result, call, demanded, numbers.length, isAsync);
    if (result[0] === 0) return;
    const room = runnable.target ? "there is no memory" : "the heap (at most 4 GiB) has no room";
    throw new Misuse(
      this.name,
      `${room} for an intermediate func, and the outputs may be partly written`,
      "compute large funcs at a loop of their consumer, or ask for the output in parts"
    );
  }
  get name() {
    return this.pipeline.outputs.map(({ name }) => name).join(", ");
  }
  /** Runs again without the overlap: on a copy of an input, or into an image that stands in for an output. */
  *recover(refusal, call, demanded, first, isAsync) {
    if (refusal.reason === "heapFull") {
      const problem = "the heap (at most 4 GiB) has no room for copies of the images";
      throw new Misuse(this.name, problem, "make them with alloc, or ask for the output in parts");
    }
    const sources = [...this.pipeline.inputs, ...this.pipeline.outputs];
    const groups = [...call.inputs, ...call.outputs].map((images) => [...images]);
    const places = groups.flatMap((images, at2) => images.map((image2, component2) => ({ image: image2, at: at2, component: component2 })));
    const [{ image, at, component }, other] = [Math.min, Math.max].map(
      (pick) => places[(pick(refusal.first, refusal.second) - first) / valuesPerImage]
    );
    const { name, types } = sources[at];
    const count = call.inputs.length;
    if (at >= count && shareBytes(image, other.image)) {
      const rival = other.at === at ? "another value of its tuple" : sources[other.at].name;
      throw new Misuse(name, `its image overlaps that of ${rival}`, "give each output elements of its own");
    }
    const standIn = at < count ? copyOf(image, types[component], demanded[at]) : newImage(name, types[component], image, "any", this.limits.target);
    groups[at][component] = standIn;
    yield* this.run({ ...call, inputs: groups.slice(0, count), outputs: groups.slice(count) }, isAsync);
    if (at >= count) scatter(standIn, image);
  }
};
var outlineOf = ({ inputs, parameters, outputs }) => ({
  inputs: inputs.map((it) => ({ ...it, kind: "input", mins: emptyRegion(it.rank).mins })),
  parameters,
  outputs: outputs.map((it) => ({ ...it, kind: "func", variables: emptyRegion(it.rank).mins }))
});
var strayIn = ({ ranges }, numbers) => ranges.findIndex(([least, most], at) => numbers[at] < least || numbers[at] > most);
function resultsOf({ loadBounds }, numbers) {
  const program = loadBounds();
  program.plan(numbers);
  return program.run(numbers, 1);
}
var demandedBy = ({ demands }, results) => demands.map(({ holds, box }) => {
  const mins = box.map(([min]) => results[min]);
  const region = { mins, extents: box.map(([, max], at) => Math.max(0, results[max] - mins[at] + 1)) };
  return results[holds] && !isEmpty(region) ? region : void 0;
});
var BuiltRunner = class extends Launcher {
  constructor(format, data) {
    super(outlineOf(data), { threads: data.threads, target: "wasm" });
    this.data = data;
    this.versions = data.versions.map((it) => ({
      ...it,
      isParallel: it.code.parallel,
      load: builtProgram(format, it.code),
      loadBounds: builtProgram(format, it.bounds)
    }));
  }
  prepare(call) {
    const numbers = numbersOf(call);
    if (this.last && areSame(this.last.numbers, numbers)) return this.last;
    let refusal;
    for (const version of this.versionsFor(numbers)) {
      const demanded = this.judge(version, call, numbers);
      if (!(demanded instanceof Error)) return this.last = { numbers, version, demanded };
      refusal ??= demanded;
    }
    throw refusal;
  }
  *invoke(given, isAsync) {
    const call = this.callOf(given);
    if (call) this.prepare(call);
    const outputs = given.outputs.map((layouts, at) => {
      const { name, types } = this.pipeline.outputs[at];
      return layouts.map((it, value) => hasData(it) ? it : newImage(name, types[value], it, "any"));
    });
    if (call) yield* this.run({ ...call, outputs }, isAsync);
    return outputs;
  }
  inputBounds(given) {
    const call = this.callOf(given);
    const { inputs } = this.data;
    let demanded = [];
    if (call) {
      const unknown = inputs.find(({ hasSay }, at) => hasSay && !given.inputs.has(this.pipeline.inputs[at]));
      if (unknown)
        throw new Misuse(
          unknown.name,
          "what the pipeline reads depends on the mins or extents of this, which are not known",
          "give an input as { extents, mins }, and give a boundary condition on a stage its bounds"
        );
      const numbers = numbersOf(call);
      const [version] = this.versionsFor(numbers);
      demanded = demandedBy(version, resultsOf(version, numbers));
    }
    return Object.fromEntries(inputs.map(({ name, rank }, at) => [name, demanded[at] ?? emptyRegion(rank)]));
  }
  /** Undefined if every output is empty. */
  callOf({ parameters, inputs, outputs }) {
    const empty = outputs.filter(([it]) => isEmpty(it)).length;
    if (empty === outputs.length) return void 0;
    if (empty > 0)
      throw new Misuse(this.name, "a built pipeline computes all of its outputs or none", "leave none of them empty");
    return {
      parameters: this.pipeline.parameters.map((it) => parameters.get(it)),
      inputs: this.pipeline.inputs.map((it) => [inputs.get(it) ?? denseLayout(emptyRegion(it.mins.length))]),
      outputs
    };
  }
  /** There is at least one. */
  versionsFor(numbers) {
    const found = this.versions.filter((it) => strayIn(it, numbers) < 0);
    if (found.length > 0) return found;
    const general = this.versions[this.versions.length - 1];
    const at = strayIn(general, numbers);
    throw new Misuse(
      this.name,
      `a min, extent or param is ${numbers[at]}, and was built to lie from ${general.ranges[at].join(" to ")}`,
      "beyond that an index might wrap, so only a pipeline that is compiled at run time takes it"
    );
  }
  judge(version, call, numbers) {
    const results = resultsOf(version, numbers);
    const words = version.checks.find(({ holds }) => !results[holds])?.message;
    if (words) return new PipelineError("", words.map((it) => typeof it === "string" ? it : results[it]).join(""));
    const demanded = demandedBy(version, results);
    for (const [at, region] of demanded.entries()) {
      const [given] = call.inputs[at];
      if (region && !covers(given, region))
        return tooSmall(this.pipeline.inputs[at], given, region, this.data.inputs[at].readers);
    }
    return demanded;
  }
};
function ownOr(result, outputs) {
  const isIt = (it) => it?.data === result.data && "crop" in it && areSame(it.strides ?? [], result.strides);
  return [outputs].flat(2).find(isIt) ?? result;
}
function builtPipeline(format, data) {
  const runner = new BuiltRunner(format, data);
  const signature = { ...runner.pipeline, isList: data.isList };
  const shaped = (results, outputs) => {
    const own = results.map((images) => images.map((it) => ownOr(it, outputs)));
    const each = own.map((images, at) => data.outputs[at].isTuple ? images : images[0]);
    return data.isList ? each : each[0];
  };
  let queue = Promise.resolve();
  const run = (args, outputs) => located(() => shaped(finishNow(runner.invoke(checkArguments(signature, args, outputs, "data"), false)), outputs));
  async function async(args, outputs) {
    try {
      const checked = checkArguments(signature, args, outputs, "data");
      const results = queue.then(() => finishLater(runner.invoke(checked, true)));
      queue = results.catch(() => {
      });
      return shaped(await results, outputs);
    } catch (error) {
      throw withSite(error);
    }
  }
  const inputBounds = (args, outputs) => located(() => runner.inputBounds(checkArguments(signature, args, outputs, "nothing")));
  const explain = () => ({ compiled: true, target: "wasm", remarks: [], loopNest: "", schedule: "" });
  return Object.assign(run, { async, inputBounds, explain });
}

// pipeline-source.js
var differences = /* @__PURE__ */ builtPipeline(1, { "inputs": [{ "name": "values", "rank": 1, "types": [{ "name": "i32", "kind": "signed", "bits": 32, "element": { "bits": 32 } }], "readers": ["differences"], "hasSay": false }], "parameters": [], "outputs": [{ "name": "differences", "rank": 1, "types": [{ "name": "i32", "kind": "signed", "bits": 32, "element": { "bits": 32 } }], "isTuple": false }], "isList": false, "threads": 65536, "versions": [{ "ranges": [[0, 0], [65, 536870912], [0, 0], [1, 1], [0, 0], [65, 536870912], [0, 0], [1, 1]], "checks": [], "demands": [{ "holds": 0, "box": [[1, 2]] }], "bounds": { "scalars": [5], "arrays": [], "outputCount": 3, "frameBytes": 48, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgqfAQMqAgF/AX8gAEGAYGohASAAQZBgaiECIAFEAAAAAAAAAAA5AKggIAArACgLbwgBfwF/AXwBfAF+AX8BfwF/IABBgGBqIQEgAEGQYGohAiABKwCIICEDIANEAAAAAAAAOEOgIgS9IgWnIgYhByAHJAAjACEIIAJEAAAAAAAA8D85AIAgIAJEAAAAAAAAAAA5AIggIAIgCLc5AJAgCwIACw==" }, "code": { "scalars": [1, 5, 9, 10, 12, 13], "arrays": [{ "position": 8, "element": "i32", "plain": false, "written": false }, { "position": 11, "element": "i32", "plain": false, "written": true }], "outputCount": 1, "frameBytes": 184, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgqiBwPNAyABfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+IABBgGBqIQEgAEGoYWohAiABKwCQICEDIANEAAAAAAAAOEOgIgS9IgWnIgYhByAHJAAjACEIIAErAJggIQkgCUQAAAAAAAA4Q6AiCr0iC0KAgICAgICA5Lx/fCIMIQ0gDSQBIwEhDiABKwCgICEPIA9EAAAAAAAAOEOgIhC9IhFCgICAgICAgOS8f3wiEiETIBMkASMBIRQgASsAqCAhFSAVRAAAAAAAADhDoCIWvSIXQoCAgICAgIDkvH98IhghGSAZJAEjASEaIAErALAgIRsgG0QAAAAAAAA4Q6AiHL0iHUKAgICAgICA5Lx/fCIeIR8gHyQBIwEhICABIA65OQDIICABIBS5OQDQICABRAAAAAAAAAAAOQDYICABRAAAAAAAAAAAOQDgICABRAAAAAAAAAAAOQDoICABRAAAAAAAAAAAOQCAISABRAAAAAAAAAAAOQCIISABIBq5OQCQISABICC5OQCYISABICAgCKxRtzkAoCEgAUQAAAAAAAAAADkAsCEgACsAsAELzQMlAX8BfwF/AX8BfAF8AX4BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AXsBewF7AXsBewF7AXsBewF7AXsBewF7AX8gAEGAYGohASAAQahhaiECIAArADj8BqdBgGBqJAAjACEDIAArAHD8BqdBgGBqJAAjACEEIAErAJAgIQUgBUQAAAAAAAA4Q6AiBr0iB6ciCCEJIAkkACMAIQogAkQAAAAAAAAAADkAgCAgCkEEdiILIQwgDCQAIwAhDUEAIQ5BAkEBIAwgCkEPakEEdkgbIQ8DQCADQQAgCkFwaiAOQQBGIhAbQQRsIhFqIRIgESAEaiETQQAhFCANQQEgEBshFQNAIBRBwABsIhYgEmoiFyEYIBj9AACEICEZIBj9AACUICEaIBj9AACkICEbIBj9AAC0ICEcIBj9AACAICEdIBj9AACQICEeIBj9AACgICEfIBj9AACwICEgIBkgHf2xASEhIBogHv2xASEiIBsgH/2xASEjIBwgIP2xASEkIBYgE2ohJSAlICH9CwCAICAlICL9CwCQICAlICP9CwCgICAlICT9CwCwICAUQQFqIhQgFUgNAAsgDkEBaiIOIA9IDQALCwIACw==" } }, { "ranges": [[-536870912, 536870912], [0, 536870912], [0, 4294967296], [1, 1], [-536870912, 536870912], [1, 536870912], [0, 4294967296], [1, 1]], "checks": [], "demands": [{ "holds": 0, "box": [[1, 2]] }], "bounds": { "scalars": [4, 5], "arrays": [], "outputCount": 3, "frameBytes": 56, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgrPAQMqAgF/AX8gAEGAYGohASAAQZhgaiECIAFEAAAAAAAAAAA5ALAgIAArADALngEOAX8BfwF8AXwBfgF/AX8BfwF8AXwBfgF/AX8BfyAAQYBgaiEBIABBmGBqIQIgASsAiCAhAyADRAAAAAAAADhDoCIEvSIFpyIGIQcgByQAIwAhCCABKwCQICEJIAlEAAAAAAAAOEOgIgq9IgunIgwhDSANJAAjACEOIAJEAAAAAAAA8D85AIAgIAIgCLc5AIggIAIgCCAOarc5AJAgCwIACw==" }, "code": { "scalars": [0, 1, 2, 4, 5, 6, 9, 10, 12, 13], "arrays": [{ "position": 8, "element": "i32", "plain": false, "written": false }, { "position": 11, "element": "i32", "plain": false, "written": true }], "outputCount": 1, "frameBytes": 216, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgrqCgPNAyABfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+IABBgGBqIQEgAEHIYWohAiABKwCoICEDIANEAAAAAAAAOEOgIgS9IgWnIgYhByAHJAAjACEIIAErALggIQkgCUQAAAAAAAA4Q6AiCr0iC0KAgICAgICA5Lx/fCIMIQ0gDSQBIwEhDiABKwDAICEPIA9EAAAAAAAAOEOgIhC9IhFCgICAgICAgOS8f3wiEiETIBMkASMBIRQgASsAyCAhFSAVRAAAAAAAADhDoCIWvSIXQoCAgICAgIDkvH98IhghGSAZJAEjASEaIAErANAgIRsgG0QAAAAAAAA4Q6AiHL0iHUKAgICAgICA5Lx/fCIeIR8gHyQBIwEhICABIA65OQDoICABIBS5OQDwICABRAAAAAAAAAAAOQD4ICABRAAAAAAAAAAAOQCAISABRAAAAAAAAAAAOQCIISABRAAAAAAAAAAAOQCgISABRAAAAAAAAAAAOQCoISABIBq5OQCwISABICC5OQC4ISABICAgCKxRtzkAwCEgAUQAAAAAAAAAADkA0CEgACsA0AELlQdRAX8BfwF/AX8BfAF8AX4BfwF/AX8BfAF8AX4BfgF+AX4BfAF8AX4BfwF/AX8BfAF8AX4BfwF/AX8BfAF8AX4BfgF+AX4BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF7AXsBewF7AXsBewF7AXsBewF7AXsBewF/AX8BfwF/AX8BfwF/AX8BfwF/IABBgGBqIQEgAEHIYWohAiAAKwBY/AanQYBgaiQAIwAhAyAAKwCQAfwGp0GAYGokACMAIQQgASsAiCAhBSAFRAAAAAAAADhDoCIGvSIHpyIIIQkgCSQAIwAhCiABKwCYICELIAtEAAAAAAAAOEOgIgy9Ig1CgICAgICAgOS8f3wiDiEPIA8kASMBIRAgASsAoCAhESARRAAAAAAAADhDoCISvSITpyIUIRUgFSQAIwAhFiABKwCoICEXIBdEAAAAAAAAOEOgIhi9IhmnIhohGyAbJAAjACEcIAErALAgIR0gHUQAAAAAAAA4Q6AiHr0iH0KAgICAgICA5Lx/fCIgISEgISQBIwEhIiACRAAAAAAAAAAAOQCAICAcQQR2IiMhJCAkJAAjACElIAMgCkEEbGsgEKdBBGxqIiYgFkEEbCInaiEoICgkACMAISkgHEFwaiEqQQAgKiAqQQBIGyErICskACMAISwgBCAip0EEbCItaiEuIC4kACMAIS9BACEwQQJBASAkQQAgHCAcQRBIGyIxQQ9qQQR2SBshMgNAIClBACAsIDBBAEYiMxtBBGwiNGohNSA0IC9qITZBACE3ICVBASAzGyE4IDcgOEgEQANAIDdBwABsIjkgNWoiOiE7IDv9AACEICE8IDv9AACUICE9IDv9AACkICE+IDv9AAC0ICE/IDv9AACAICFAIDv9AACQICFBIDv9AACgICFCIDv9AACwICFDIDwgQP2xASFEID0gQf2xASFFID4gQv2xASFGID8gQ/2xASFHIDkgNmohSCBIIET9CwCAICBIIEX9CwCQICBIIEb9CwCgICBIIEf9CwCwICA3QQFqIjcgOEgNAAsLIDBBAWoiMCAySA0ACyAtIAQgJ2tqIUkgFiAxaiFKIBYgHGohSyBKIEtIBEADQCBKQQRsIkwgJmoiTSFOIE4oAIQgIU8gTigAgCAhUCBMIElqIVEgUSBPIFBrNgCAICBKQQFqIkogS0gNAAsLCwIACw==" } }, { "ranges": [[-536870912, 536870912], [0, 536870912], [0, 4294967296], [-2147483648, 4294967296], [-536870912, 536870912], [1, 536870912], [0, 4294967296], [-2147483648, 4294967296]], "checks": [], "demands": [{ "holds": 0, "box": [[1, 2]] }], "bounds": { "scalars": [4, 5], "arrays": [], "outputCount": 3, "frameBytes": 56, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgrPAQMqAgF/AX8gAEGAYGohASAAQZhgaiECIAFEAAAAAAAAAAA5ALAgIAArADALngEOAX8BfwF8AXwBfgF/AX8BfwF8AXwBfgF/AX8BfyAAQYBgaiEBIABBmGBqIQIgASsAiCAhAyADRAAAAAAAADhDoCIEvSIFpyIGIQcgByQAIwAhCCABKwCQICEJIAlEAAAAAAAAOEOgIgq9IgunIgwhDSANJAAjACEOIAJEAAAAAAAA8D85AIAgIAIgCLc5AIggIAIgCCAOarc5AJAgCwIACw==" }, "code": { "scalars": [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 12, 13], "arrays": [{ "position": 8, "element": "i32", "plain": false, "written": false }, { "position": 11, "element": "i32", "plain": false, "written": true }], "outputCount": 1, "frameBytes": 232, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgrcGAPNAyABfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+IABBgGBqIQEgAEHYYWohAiABKwCwICEDIANEAAAAAAAAOEOgIgS9IgWnIgYhByAHJAAjACEIIAErAMggIQkgCUQAAAAAAAA4Q6AiCr0iC0KAgICAgICA5Lx/fCIMIQ0gDSQBIwEhDiABKwDQICEPIA9EAAAAAAAAOEOgIhC9IhFCgICAgICAgOS8f3wiEiETIBMkASMBIRQgASsA2CAhFSAVRAAAAAAAADhDoCIWvSIXQoCAgICAgIDkvH98IhghGSAZJAEjASEaIAErAOAgIRsgG0QAAAAAAAA4Q6AiHL0iHUKAgICAgICA5Lx/fCIeIR8gHyQBIwEhICABIA65OQD4ICABIBS5OQCAISABRAAAAAAAAAAAOQCIISABRAAAAAAAAAAAOQCQISABRAAAAAAAAAAAOQCYISABRAAAAAAAAAAAOQCwISABRAAAAAAAAAAAOQC4ISABIBq5OQDAISABICC5OQDIISABICAgCKxRtzkA0CEgAUQAAAAAAAAAADkA4CEgACsA4AELhxX9AQF/AX8BfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AXwBfAF+AX8BfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX4BfgF+AXwBfAF+AX4BfgF+AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AXsBfwF/AXsBfwF/AX8BewF/AX8BfwF7AX8BfwF/AXsBfwF/AX8BewF/AX8BfwF7AX8BfwF/AXsBfwF/AX8BewF/AX8BfwF7AX8BfwF/AXsBfwF/AX8BewF/AX8BfwF7AX8BfwF/AXsBfwF/AX8BewF/AX8BfwF7AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF/AX8BewF7AXsBewF7AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/IABBgGBqIQEgAEHYYWohAiAAKwBo/AanQYBgaiQAIwAhAyAAKwCgAfwGp0GAYGokACMAIQQgASsAiCAhBSAFRAAAAAAAADhDoCIGvSIHpyIIIQkgCSQAIwAhCiABKwCYICELIAtEAAAAAAAAOEOgIgy9Ig1CgICAgICAgOS8f3wiDiEPIA8kASMBIRAgASsAoCAhESARRAAAAAAAADhDoCISvSITQoCAgICAgIDkvH98IhQhFSAVJAEjASEWIAErAKggIRcgF0QAAAAAAAA4Q6AiGL0iGaciGiEbIBskACMAIRwgASsAsCAhHSAdRAAAAAAAADhDoCIevSIfpyIgISEgISQAIwAhIiABKwC4ICEjICNEAAAAAAAAOEOgIiS9IiVCgICAgICAgOS8f3wiJiEnICckASMBISggASsAwCAhKSApRAAAAAAAADhDoCIqvSIrQoCAgICAgIDkvH98IiwhLSAtJAEjASEuIAJEAAAAAAAAAAA5AIAgICJBBHYiLyEwIDAkACMAITEgAyAQp0EEbGoiMiAWpyIzQQRsIjRqIDMgCkEEbGwiNWsiNiAcIDRsIjdqITggOCQAIwAhOSAiQXBqITpBACA6IDpBAEgbITsgOyQAIwAhPCA0JAAjACE9IDNBwABsIT4gPiQAIwAhPyA3IDIgNWsiQGohQSBBJAAjACFCIAQgKKdBBGxqIkMhRCBEJAAjACFFIC6nIkZBBGwiRyFIIEgkACMAIUkgRkHAAGwhSiBKJAAjACFLQQAhTEECQQEgMEEAICIgIkEQSBsiTUEPakEEdkgbIU4DQCA5QQAgPCBMQQBGIk8bIlAgPWwiUWohUiBRIEJqIVMgRSBQIElsaiFUQQAhVSAxQQEgTxshViBVIFZIBEADQCBSIFUgP2wiV2ohWCBY/VwAgCAhWSA9IFhqIlohWyBbIFn9VgCAIAEhXCBYID1BAmwiXWoiXiFfIF8gXP1WAIAgAiFgIFggPUEDbCJhaiJiIWMgYyBg/VYAgCADIWQgWCA9QQRsImVqImYhZyBn/VwAgCAhaCBYID1BBWwiaWoiaiFrIGsgaP1WAIAgASFsIFggPUEGbCJtaiJuIW8gbyBs/VYAgCACIXAgWCA9QQdsInFqInIhcyBzIHD9VgCAIAMhdCBYID1BCGwidWoidiF3IHf9XACAICF4IFggPUEJbCJ5aiJ6IXsgeyB4/VYAgCABIXwgWCA9QQpsIn1qIn4hfyB/IHz9VgCAIAIhgAEgWCA9QQtsIoEBaiKCASGDASCDASCAAf1WAIAgAyGEASBYID1BDGwihQFqIoYBIYcBIIcB/VwAgCAhiAEgWCA9QQ1sIokBaiKKASGLASCLASCIAf1WAIAgASGMASBYID1BDmwijQFqIo4BIY8BII8BIIwB/VYAgCACIZABIFggPUEPbCKRAWoikgEhkwEgkwEgkAH9VgCAIAMhlAEgVyBTaiGVASCVAf1cAIAgIZYBID0glQFqIpcBIZgBIJgBIJYB/VYAgCABIZkBIJUBIF1qIpoBIZsBIJsBIJkB/VYAgCACIZwBIJUBIGFqIp0BIZ4BIJ4BIJwB/VYAgCADIZ8BIJUBIGVqIqABIaEBIKEB/VwAgCAhogEglQEgaWoiowEhpAEgpAEgogH9VgCAIAEhpQEglQEgbWoipgEhpwEgpwEgpQH9VgCAIAIhqAEglQEgcWoiqQEhqgEgqgEgqAH9VgCAIAMhqwEglQEgdWoirAEhrQEgrQH9XACAICGuASCVASB5aiKvASGwASCwASCuAf1WAIAgASGxASCVASB9aiKyASGzASCzASCxAf1WAIAgAiG0ASCVASCBAWoitQEhtgEgtgEgtAH9VgCAIAMhtwEglQEghQFqIrgBIbkBILkB/VwAgCAhugEglQEgiQFqIrsBIbwBILwBILoB/VYAgCABIb0BIJUBII0BaiK+ASG/ASC/ASC9Af1WAIAgAiHAASCVASCRAWoiwQEhwgEgwgEgwAH9VgCAIAMhwwEgZCCfAf2xASHEASB0IKsB/bEBIcUBIIQBILcB/bEBIcYBIJQBIMMB/bEBIccBIFQgVSBLbGohyAEgyAEgxAH9WgCAIAAgSSDIAWoiyQEhygEgygEgxAH9WgCAIAEgyAEgSUECbCLLAWoizAEhzQEgzQEgxAH9WgCAIAIgyAEgSUEDbCLOAWoizwEh0AEg0AEgxAH9WgCAIAMgyAEgSUEEbCLRAWoi0gEh0wEg0wEgxQH9WgCAIAAgyAEgSUEFbCLUAWoi1QEh1gEg1gEgxQH9WgCAIAEgyAEgSUEGbCLXAWoi2AEh2QEg2QEgxQH9WgCAIAIgyAEgSUEHbCLaAWoi2wEh3AEg3AEgxQH9WgCAIAMgyAEgSUEIbCLdAWoi3gEh3wEg3wEgxgH9WgCAIAAgyAEgSUEJbCLgAWoi4QEh4gEg4gEgxgH9WgCAIAEgyAEgSUEKbCLjAWoi5AEh5QEg5QEgxgH9WgCAIAIgyAEgSUELbCLmAWoi5wEh6AEg6AEgxgH9WgCAIAMgyAEgSUEMbCLpAWoi6gEh6wEg6wEgxwH9WgCAIAAgyAEgSUENbCLsAWoi7QEh7gEg7gEgxwH9WgCAIAEgyAEgSUEObCLvAWoi8AEh8QEg8QEgxwH9WgCAIAIgyAEgSUEPbCLyAWoi8wEh9AEg9AEgxwH9WgCAIAMgVUEBaiJVIFZIDQALCyBMQQFqIkwgTkgNAAsgRCBGIBxBBGxsayH1ASAcIE1qIfYBIBwgImoh9wEg9gEg9wFIBEADQCA2IPYBIDRsIvgBaiH5ASD5ASgAgCAh+gEg+AEgQGoh+wEg+wEoAIAgIfwBIPUBIPYBIEhsaiH9ASD9ASD6ASD8AWs2AIAgIPYBQQFqIvYBIPcBSA0ACwsLAgAL" } }] });
export {
  differences
};
