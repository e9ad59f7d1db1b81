// Finds WebGPU for the tests: on lavapipe where SPIRV_TOOLS has it, and else on whatever the machine has.

import { existsSync } from 'node:fs';
import { webGpu } from '../../../src/host/webgpu-node.ts';

const { CI, SPIRV_TOOLS } = process.env;
const lavapipe = `${SPIRV_TOOLS}/share/vulkan/icd.d/lvp_icd.x86_64.json`;
if (existsSync(lavapipe)) process.env.VK_ICD_FILENAMES ??= lavapipe;

/** A device of the test's own, with the least limits that WebGPU allows. */
export const newDevice = async () => (await webGpu().requestAdapter?.())?.requestDevice();

/** For `test.skipIf`. */
export const lacksWebGpu = !(await webGpu().requestAdapter?.());
if (CI && lacksWebGpu) throw new Error('no WebGPU adapter: install the package webgpu and mesa-lavapipe');
