/** What `#webgpu` provides. It stands apart from `#host`, so that programs that use no GPU do not carry it. */

/** The entry to WebGPU, or why there is none. */
export type WebGpu = () => GPU | { readonly problem: string; readonly help: string };
