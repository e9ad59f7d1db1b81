/**
 * The words through which threads share out parallel loops. They lie in a buffer of their own, out of reach of any view
 * of the heap.
 *
 * A *leader* is a thread that runs a region: the pool's owner, or a worker that serves an asynchronous call. It posts a
 * loop on its own *board* and opens some seats. *Helpers* take a seat and claim chunks beside it. When the chunks run
 * out, the seats close, and the leader waits only for those who sat down, never for a worker that is asleep or starting.
 */

export const maximumThreads = 64;
/** Board 0 is the owner's, and the others belong to the leading workers. */
export const boardCount = 9;
export const slotCount = boardCount + maximumThreads;

const wordsPerLine = 16;

/** Changes whenever helpers have something new to look at. */
const signalWord = 0;
const sleepersWord = wordsPerLine;
const boardsInUseWord = sleepersWord + 1;
const exitedHelpersWord = sleepersWord + 2;

/** Each worker has a line. Leaders' slots are their board numbers, and helpers' follow. */
const firstSlotWord = 2 * wordsPerLine;
const slotWords = { started: 0, mail: 1, seatedAt: 2, exited: 3 } as const;

const firstBoardWord = firstSlotWord + slotCount * wordsPerLine;
const boardWords = {
  /** Open seats times `oneSeat`, plus the number of seated helpers. */
  seats: 0,
  module: 1,
  task: 2,
  closure: 3,
  chunks: 4,
  pages: 5,
  leaderAsleep: 6,
  failureLength: 7,
  nextChunk: wordsPerLine,
  failureText: 2 * wordsPerLine,
  count: 16 * wordsPerLine,
} as const;
const oneSeat = 256;
const seatedMask = oneSeat - 1;

export interface Loop {
  module: number;
  task: number;
  closure: number;
  chunks: number;
  /** The size of the heap as the leader knows it. */
  pages: number;
}

/**
 * Polls for some tens of microseconds, which saves a sleep and a wake-up between the loops of successive time steps.
 * When cores are shared, polling only delays the thread it waits for, so after misses it is tried only now and then.
 */
class Spinner {
  private misses = 0;

  changes(words: Int32Array, index: number, value: number): boolean {
    const polls = this.misses < 4 || this.misses % 16 === 0 ? 6000 : 100;
    for (let poll = 0; poll < polls; poll++) {
      if (Atomics.load(words, index) === value) continue;
      if (poll > 0) this.misses = 0;
      return true;
    }
    this.misses++;
    return false;
  }
}

export class Board {
  private readonly words: Int32Array;
  private readonly spinner = new Spinner();

  constructor(buffer: SharedArrayBuffer, index: number) {
    this.words = new Int32Array(buffer, 4 * (firstBoardWord + index * boardWords.count), boardWords.count);
  }

  open(loop: Loop, seats: number): void {
    const { words } = this;
    words[boardWords.module] = loop.module;
    words[boardWords.task] = loop.task;
    words[boardWords.closure] = loop.closure;
    words[boardWords.chunks] = loop.chunks;
    words[boardWords.pages] = loop.pages;
    words[boardWords.failureLength] = 0;
    words[boardWords.nextChunk] = 0;
    Atomics.store(words, boardWords.seats, seats * oneSeat);
  }

  /** Takes a seat and returns its thread number, or 0 if none is open. The loop cannot change until `leave`. */
  sit(): number {
    for (;;) {
      const seats = Atomics.load(this.words, boardWords.seats);
      if (seats < oneSeat) return 0;
      const found = Atomics.compareExchange(this.words, boardWords.seats, seats, seats - oneSeat + 1);
      if (found === seats) return Math.floor(seats / oneSeat);
    }
  }

  loop(): Loop {
    const { words } = this;
    return {
      module: words[boardWords.module],
      task: words[boardWords.task],
      closure: words[boardWords.closure],
      chunks: words[boardWords.chunks],
      pages: words[boardWords.pages],
    };
  }

  /** The next chunk, which is at least the loop's count when none is left. */
  claim(): number {
    return Atomics.add(this.words, boardWords.nextChunk, 1) >>> 0;
  }

  close(): void {
    Atomics.and(this.words, boardWords.seats, seatedMask);
  }

  /** Closes the seats and drops the chunks that nobody has claimed. */
  cancel(): void {
    Atomics.store(this.words, boardWords.nextChunk, this.words[boardWords.chunks]);
    this.close();
  }

  leave(): void {
    const wasLast = Atomics.sub(this.words, boardWords.seats, 1) === 1;
    if (wasLast && Atomics.load(this.words, boardWords.leaderAsleep)) Atomics.notify(this.words, boardWords.seats);
  }

  isEmpty(): boolean {
    return Atomics.load(this.words, boardWords.seats) === 0;
  }

  waitUntilEmpty(): void {
    const { words } = this;
    for (let seats; (seats = Atomics.load(words, boardWords.seats)) !== 0;) {
      if (this.spinner.changes(words, boardWords.seats, seats)) continue;
      Atomics.store(words, boardWords.leaderAsleep, 1);
      Atomics.wait(words, boardWords.seats, seats);
      Atomics.store(words, boardWords.leaderAsleep, 0);
    }
  }

  /** Cancels the loop and records the first failure. A blocked leader gets no events, so this is its only way to know. */
  fail(reason: string): void {
    this.cancel();
    const length = Math.min(reason.length, boardWords.count - boardWords.failureText);
    if (Atomics.compareExchange(this.words, boardWords.failureLength, 0, length || 1) !== 0) return;
    for (let i = 0; i < length; i++) this.words[boardWords.failureText + i] = reason.charCodeAt(i);
  }

  failure(): string | undefined {
    const length = this.words[boardWords.failureLength];
    if (length === 0) return undefined;
    return String.fromCharCode(...this.words.subarray(boardWords.failureText, boardWords.failureText + length));
  }
}

export class Control {
  readonly buffer: SharedArrayBuffer;
  readonly boards: readonly Board[];
  private readonly words: Int32Array;
  private readonly spinner = new Spinner();

  constructor(buffer = new SharedArrayBuffer(4 * (firstBoardWord + boardCount * boardWords.count))) {
    this.buffer = buffer;
    this.words = new Int32Array(buffer);
    this.boards = Array.from({ length: boardCount }, (_, index) => new Board(buffer, index));
  }

  /** Helpers look at the boards from 0 up to this one. */
  get lastBoard(): number {
    return Atomics.load(this.words, boardsInUseWord);
  }

  set lastBoard(index: number) {
    Atomics.store(this.words, boardsInUseWord, index);
  }

  get exitedHelpers(): number {
    return Atomics.load(this.words, exitedHelpersWord);
  }

  markExited(slot: number): void {
    if (slot >= boardCount && this.write(slot, 'exited', 1) === 0) Atomics.add(this.words, exitedHelpersWord, 1);
  }

  clearExited(slot: number): void {
    if (this.write(slot, 'exited', 0) === 1) Atomics.sub(this.words, exitedHelpersWord, 1);
  }

  signal(): number {
    return Atomics.load(this.words, signalWord);
  }

  wake(helpers: number): void {
    Atomics.add(this.words, signalWord, 1);
    if (Atomics.load(this.words, sleepersWord) > 0) Atomics.notify(this.words, signalWord, helpers);
  }

  waitForSignal(seen: number): void {
    if (this.spinner.changes(this.words, signalWord, seen)) return;
    Atomics.add(this.words, sleepersWord, 1);
    Atomics.wait(this.words, signalWord, seen);
    Atomics.sub(this.words, sleepersWord, 1);
  }

  read(slot: number, word: keyof typeof slotWords): number {
    return Atomics.load(this.words, firstSlotWord + slot * wordsPerLine + slotWords[word]);
  }

  /** Returns the value that was there before. */
  write(slot: number, word: keyof typeof slotWords, value: number): number {
    return Atomics.exchange(this.words, firstSlotWord + slot * wordsPerLine + slotWords[word], value);
  }

  /** Records that the helper in `slot` holds a seat, so that the seat can be given up for it if it dies. */
  markSeated(slot: number, board: number): void {
    this.write(slot, 'seatedAt', board + 1);
  }

  /** Gives up the seat of the helper in `slot`, if it has one. */
  vacate(slot: number, failure?: string): void {
    const seatedAt = this.write(slot, 'seatedAt', 0);
    if (seatedAt === 0) return;
    const board = this.boards[seatedAt - 1];
    if (failure !== undefined) board.fail(failure);
    board.leave();
  }
}
