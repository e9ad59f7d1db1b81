/**
 * Short names for the runtime's inner properties in the build for browsers, since an application's own minifier has to
 * leave properties alone. They are renamed in all of that build, so none may be a string's, the platform's, a user's or a
 * built module's. The most used come first.
 */

const names = `words elementBytes outStart outEnd inStart inEnd arena inHeap control pages seats room frameEnd chunks
  endByStart startByEnd dense slotsOf readRanges copyIn copyOut boards leaders spinner misses bins direct planned workspace
  failureLength failureText nextChunk leaderAsleep untouchedFrom usedBytes freeList addPages copySmall isOverwritten inView
  inViewAddress inViewLength outView outViewAddress outViewLength canCopyWhole wholeCopyTraffic copyWholeIn copyWholeOut
  copyWhole noteOverwritten viewForInput copyChanges outputBytes bytesOf waitUntilEmpty lastBoard exitedHelpers markExited
  clearExited waitForSignal markSeated planRegion runRegion firstOutputSlot spareAddress spareBytes isDiscarded
  wholeCopyAddress runWithWholeCopies planCopies runWithCopies setThreads readOutputs allocateFrame sizeBefore allSlots freeAll
  usedSlots runLoop prepareHelpers startLeader helpUntilMail stagger catchUp heapLimit keepAlive vacate registered discards
  stopped onMessage onExit wake claim leave capacity share execute live give isEmpty sent unused View slots sit
  lengthOf byteOffsetOf bufferOf isTypedArray classOf setElements`.split(/\s+/);

// Vectors and reduction domains have the letters that are left out.
const letters = 'ABCDEFGHIJKLMNOPQRSTUVWXYZdefhijklmnopqstuv$_';
const short = (at) =>
  (at < letters.length ? '' : '$_'[Math.floor(at / letters.length) - 1]) + letters[at % letters.length];

/** As esbuild's options. */
export const shortNames = {
  mangleProps: new RegExp(`^(${names.join('|')})$`),
  mangleCache: Object.fromEntries(names.map((it, at) => [it, short(at)])),
};
