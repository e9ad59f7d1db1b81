// PNG, JPEG, GIF, BMP, DEFLATE, LZ4, Snappy and Base64.

import { deflateRawSync } from 'node:zlib';
import { picture, uniform } from '../../inputs.js';
import { asMethod, bytes, photo, prose } from '../inputs.js';

export const codecs = [
  {
    name: 'pngjs filter-pack',
    input: '640×480, all five filters',
    file: 'pngjs/lib/filter-pack.js',
    setUp({ exports }) {
      const pixels = Buffer.from(photo(Uint8Array, 640, 480));
      return { hot: exports, args: () => [pixels, 640, 480, { filterType: -1, bitDepth: 8 }, 4] };
    },
  },
  {
    name: 'pngjs _unFilterType4',
    input: '1280×720, a call per row',
    file: 'pngjs/lib/filter-parse.js',
    setUp({ exports: Filter }) {
      const [width, height] = [1280, 720];
      const byteWidth = 4 * width;
      const residues = Buffer.from(uniform(Int8Array, (byteWidth + 1) * height, -4, 5).buffer);
      const lines = (make) => Array.from({ length: height }, (_, y) => make(y));
      const raw = lines((y) => residues.subarray(y * (byteWidth + 1), (y + 1) * (byteWidth + 1)));
      return {
        hot: Filter.prototype._unFilterType4,
        args: () => [new Filter({ width, height, bpp: 4, depth: 8 }, {}), raw, lines(() => Buffer.alloc(byteWidth))],
        call(fn, [filter, from, to]) {
          for (let y = 0; y < height; y++) {
            fn.call(filter, from[y], to[y], byteWidth);
            filter._lastLine = to[y];
          }
        },
      };
    },
  },
  {
    name: 'jpeg-js encode',
    input: '640×480, quality 75',
    file: 'jpeg-js/lib/encoder.js',
    beside: 'processDU',
    setUp({ exports: encode, scope }) {
      const image = { data: Buffer.from(photo(Uint8Array, 640, 480)), width: 640, height: 480 };
      // The hot function is a closure of the encoder that this makes.
      encode(image, 75);
      return { hot: scope.self.encode, args: () => [scope.self, image, 75], call: asMethod };
    },
  },
  {
    name: 'jpeg-js buildComponentData',
    input: '1280×720',
    file: 'jpeg-js/lib/decoder.js',
    beside: 'buildComponentData',
    setUp({ scope }) {
      const [blocksPerLine, blocksPerColumn] = [160, 90];
      const frequency = (at) => (at >> 3) + (at & 7);
      const block = (seed) =>
        uniform(Int32Array, 64, -40, 41, seed).map((value, at) => value / (1 + frequency(at) ** 2));
      const line = (y) => Array.from({ length: blocksPerLine }, (_, x) => block(7919 * (y * blocksPerLine + x)));
      const blocks = Array.from({ length: blocksPerColumn }, (_, y) => line(y));
      const quantizationTable = Int32Array.from({ length: 64 }, (_, at) => 8 + 3 * frequency(at));
      scope.JpegImage.resetMaxMemoryUsage(Infinity);
      return {
        hot: scope.buildComponentData,
        args: () => [{}, { blocksPerLine, blocksPerColumn, blocks, quantizationTable }],
      };
    },
  },
  {
    name: 'omggif GifReaderLZWOutputIndexStream',
    input: '1280×720',
    file: 'omggif/omggif.js',
    setUp({ scope }) {
      const indexes = picture(Uint8Array, 1280, 720, 1).map((value) => value >> 2);
      const stream = new Uint8Array(2 * indexes.length);
      const codes = stream.slice(0, scope.GifWriterOutputLZWCodeStream(stream, 0, 8, indexes));
      return {
        hot: scope.GifReaderLZWOutputIndexStream,
        args: () => [codes, 0, new Uint8Array(indexes.length), indexes.length],
      };
    },
  },
  {
    name: 'pako inflate_fast',
    input: '2 MB of text, through inflateRaw',
    file: 'pako/dist/pako.mjs',
    replaced: 'inflate_fast',
    setUp({ scope }) {
      const packed = new Uint8Array(deflateRawSync(prose(2e6)));
      return {
        hot: scope.inflate_fast,
        args: () => [packed],
        call(fn, [data]) {
          scope.inflate_fast = fn;
          return scope.inflateRaw(data);
        },
      };
    },
  },
  {
    name: 'base64-js toByteArray',
    input: '2 MB',
    file: 'base64-js/index.js',
    setUp({ scope }) {
      const text = Buffer.from(bytes(2e6)).toString('base64');
      return { hot: scope.toByteArray, args: () => [text] };
    },
  },
  {
    name: 'base64-arraybuffer encode',
    input: '500 kB',
    file: 'base64-arraybuffer/dist/base64-arraybuffer.es5.js',
    setUp({ scope }) {
      const { buffer } = bytes(5e5);
      return { hot: scope.encode, args: () => [buffer] };
    },
  },
  {
    name: 'upng-js _filterZero',
    input: '1280×720, all five filters',
    file: 'upng-js/UPNG.js',
    beside: 'UPNG',
    setUp({ exports }) {
      const stride = 4 * 1280 + 1;
      const data = bytes(720 * stride).map((value, at) => (at % stride === 0 ? value % 5 : value & 3));
      return { hot: exports.decode._filterZero, args: () => [data.slice(), { ctype: 6, depth: 8 }, 0, 1280, 720] };
    },
  },
  {
    name: 'bmp-js encode',
    input: '1280×720',
    file: 'bmp-js/lib/encoder.js',
    setUp({ scope: { BmpEncoder } }) {
      const image = { data: Buffer.from(photo(Uint8Array, 1280, 720)), width: 1280, height: 720 };
      return { hot: BmpEncoder.prototype.encode, args: () => [new BmpEncoder(image)], call: asMethod };
    },
  },
  {
    name: 'fflate inflt',
    input: '2 MB of text',
    file: 'fflate/esm/browser.js',
    setUp({ scope }) {
      const packed = new Uint8Array(deflateRawSync(prose(2e6)));
      return { hot: scope.inflt, args: () => [packed, { i: 2 }] };
    },
  },
  {
    name: 'fflate dflt',
    input: '500 kB of text, level 6',
    file: 'fflate/esm/browser.js',
    setUp({ scope }) {
      const text = new Uint8Array(Buffer.from(prose(5e5)));
      return { hot: scope.dflt, args: () => [text, 6, 16, 0, 0, { l: 1 }] };
    },
  },
  {
    name: 'lz4js compressBlock',
    input: '2 MB of text',
    file: 'lz4js/lz4.js',
    setUp({ exports }) {
      const text = new Uint8Array(Buffer.from(prose(2e6)));
      return { hot: exports.compressBlock, args: () => [text, new Uint8Array(3e6), 0, 2e6, new Uint32Array(1 << 16)] };
    },
  },
  {
    name: 'snappyjs compressToBuffer',
    input: '2 MB of text',
    file: 'snappyjs/snappy_compressor.js',
    setUp({ exports: { SnappyCompressor } }) {
      const text = new Uint8Array(Buffer.from(prose(2e6)));
      const args = () => [new SnappyCompressor(text), new Uint8Array(3e6)];
      return { hot: SnappyCompressor.prototype.compressToBuffer, args, call: asMethod };
    },
  },
];
