/** What compiles ahead of time, for the plugin and `polyloom build`. */

import { builtKernel, plainKernel } from './built-kernels.ts';
import { buildPipelines } from './built-pipelines.ts';
import type { Builder } from './transformation.ts';

export const builder: Builder = { kernel: builtKernel, plainKernel, pipelines: buildPipelines };
