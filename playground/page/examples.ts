/** The examples in the menu. Those that the command line also has lose the comments that say how to run them there. */
import enhance from '../../examples/enhance.js?raw';
import sketch from '../../examples/sketch.js?raw';
import blur from '../examples/blur.js?raw';
import emboss from '../examples/emboss.js?raw';
import mandelbrot from '../examples/mandelbrot.js?raw';
import matmul from '../examples/matmul.js?raw';
import poster from '../examples/poster.js?raw';
import tint from '../examples/tint.spvasm?raw';
import triangle from '../examples/triangle.ll?raw';
import type { Language } from '../protocol.ts';

export interface Example {
  readonly id: string;
  readonly group: string;
  readonly title: string;
  readonly language: Language;
  readonly source: string;
}

const group = (name: string, language: Language, rows: [id: string, title: string, text: string][]) =>
  rows.map(([id, title, text]): Example => {
    const source = text.replaceAll('\r\n', '\n').replaceAll(/^\/\/ polyloom .*\n/gm, '');
    return { id, group: name, title, language, source };
  });

export const examples: readonly Example[] = [
  ...group('Kernel', 'js', [
    ['poster', 'Poster', poster],
    ['enhance', 'Enhance a photo', enhance],
    ['sketch', 'Pencil sketch', sketch],
    ['mandelbrot', 'Mandelbrot set', mandelbrot],
    ['matmul', 'Matrix product', matmul],
  ]),
  ...group('Pipeline', 'js', [
    ['emboss', 'Sliding emboss', emboss],
    ['blur', 'Blur in tiles', blur],
  ]),
  ...group('Shader', 'spirv', [['shader', 'Optimize SPIR-V', tint]]),
  ...group('LLVM IR', 'llvm', [['llvm', 'Scalar evolution', triangle]]),
];
