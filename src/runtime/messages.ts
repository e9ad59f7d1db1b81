/** What the pool and its workers send each other. */

export interface StartMessage {
  readonly kind: 'start';
  readonly slot: number;
  readonly control: SharedArrayBuffer;
  readonly memory: WebAssembly.Memory;
  readonly heapLimit: number;
}

export interface RunMessage {
  readonly kind: 'run';
  readonly module: number;
  readonly frame: number;
  readonly threads: number;
  readonly pages: number;
}

export type Message =
  | StartMessage
  | RunMessage
  | { readonly kind: 'load'; readonly id: number; readonly module: WebAssembly.Module }
  | { readonly kind: 'drop'; readonly id: number };

/** A leader's answer to `run`: why it failed, or null. */
export type Reply = string | null;
