/** `polyloom explain`: prints each kernel's remarks, at their places in the file, and its loop nest, or a pipeline's. */
import { formatRemark, type Remark } from '../core/diagnostics.ts';
import { blaming, blamingLater } from './failures.ts';
import { pipelineWorkload } from './pipeline-workload.ts';
import {
  type ExportedKernel,
  exportedKernels,
  loadModule,
  type ModuleOptions,
  type UserModule,
} from './user-module.ts';
import { exportedPipeline } from './user-pipeline.ts';
import { workloadsFor } from './workload.ts';

const wordsFor: Readonly<Record<string, string | undefined>> = { native: ' to native code', webgpu: ' for WebGPU' };

/** A remark counts from its function's first character. A function from another file keeps that numbering. */
function formatInFile(remark: Remark, kernel: ExportedKernel, module: UserModule): string {
  const source = Function.prototype.toString.call(kernel.original);
  const start = module.text.indexOf(source);
  if (start < 0) return formatRemark(remark, kernel.name, source);
  const linesBefore = module.text.slice(0, start).split(/\r\n|[\n\r\u2028\u2029]/);
  const line = Math.max(1, remark.line);
  const column = Math.max(1, remark.column) + (line === 1 ? linesBefore[linesBefore.length - 1].length : 0);
  return formatRemark({ ...remark, line: line + linesBefore.length - 1, column }, module.name, module.text);
}

export async function explain(file: string, options: ModuleOptions): Promise<void> {
  const module = await loadModule(file, options);
  const pipeline = exportedPipeline(module, options.export);
  const workloads = pipeline
    ? [await pipelineWorkload(module, pipeline, options)]
    : await workloadsFor(module, exportedKernels(module, options.export), options);
  for (const [i, { kernel, compiledArguments }] of workloads.entries()) {
    // Only a call that is waited for reaches the GPU.
    if (kernel.isOnGpu) await blamingLater(`${kernel.name} threw`, () => kernel.compiled.async(...compiledArguments));
    const { compiled, target, remarks, loopNest, schedule } = blaming(`${kernel.name} threw`, () =>
      kernel.compiled.explain(...(kernel.isOnGpu ? [] : compiledArguments)),
    );
    const paragraphs = [
      `${kernel.name}: ${compiled ? `compiled${wordsFor[target] ?? ''}` : 'not compiled'}`,
      ...remarks.map((remark) =>
        !pipeline
          ? formatInFile(remark, kernel, module)
          : remark.line > 0
            ? formatRemark(remark, module.name, module.text)
            : `${remark.kind}: ${remark.message}${remark.help && `\n  help: ${remark.help}`}`,
      ),
      ...(schedule ? [`schedule:\n${schedule.trimEnd()}`] : []),
      ...(loopNest ? [`loop nest:\n${loopNest.trimEnd()}`] : []),
    ];
    console.log(`${i > 0 ? '\n' : ''}${paragraphs.join('\n\n')}`);
  }
}
