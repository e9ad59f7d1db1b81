/** The text of what each back end makes. */

import { compileLibrary } from '../../backends/c/library.ts';
import type { CTarget } from '../../backends/c/target.ts';
import { printWgsl } from '../../backends/gpu/wgsl.ts';
import { compileModule } from '../../backends/wasm/module.ts';
import { listModule } from '../../backends/wasm/text.ts';
import { row, rowsOf, type Printed, type Row } from '../../core/rows.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Machine } from '../../loops/machine.ts';
import { heapIsShared } from '../../runtime/heap.ts';
import { hostInterface } from '../../runtime/native/library.ts';
import type { Loadable } from '../engine.ts';

export function listWasm(region: Loadable): Row[] {
  // By function and offset.
  const lines: (number | undefined)[][] = [];
  const { bytes } = compileModule(
    { ...region, sharedMemory: heapIsShared() },
    (code, from, { line }, { functions }) => {
      const own = (lines[functions.indexOf(code)] ??= []);
      for (let at = from; at < code.bytes.length; at++) own[at] ||= line;
    },
  );
  return listModule(bytes, (fn, offset) => lines.at(fn)?.at(offset));
}

/** While a text is printed, each of its lines is given its source line as a prefix, which ends in a character that no code has. */
function listPrinted(print: (printed: Printed) => string): Row[] {
  const text = print((lines, from, { line }) => {
    for (let at = from; line > 0 && at < lines.length; at++)
      if (!lines[at].includes('\0')) lines[at] = `${line}\0${lines[at]}`;
  });
  return rowsOf(text).map((it) => {
    const [line, rest] = it.text.split('\0');
    return rest === undefined ? it : row(rest, { line: Number(line) });
  });
}

/** Code that was planned for vectors of 128 bits is shown as portable C. */
export function listC(region: Loadable, { registerBytes }: Machine, fastMath: boolean): Row[] {
  const vectors: CTarget['vectors'] = registerBytes === 64 ? 'avx512' : registerBytes === 32 ? 'avx2' : 'portable';
  return listPrinted((printed) => compileLibrary(region, { vectors, fastMath }, hostInterface, printed).text);
}

export const listWgsl = (kernel: GpuKernel): Row[] => listPrinted((printed) => printWgsl(kernel, printed));
