/** An image in memory, and the largest one that the command takes. */

export interface Image {
  readonly width: number;
  readonly height: number;
  /** Rows from the top, four bytes a pixel: red, green, blue, alpha. */
  readonly data: Uint8Array | Uint8ClampedArray;
}

export const maximumMegapixels = 64;

/** Readers call this on the header, before they allocate anything. */
export function checkSize(width: number, height: number): void {
  if (width * height === 0) throw new Error(`it has no pixels (${width} x ${height})`);
  if (width * height > maximumMegapixels * 1e6) {
    throw new Error(`it has ${width} x ${height} pixels, and the limit is ${maximumMegapixels} megapixels`);
  }
}
