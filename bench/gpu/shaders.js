// WGSL written by hand, in several styles for each problem. Sizes are constants, and multiples of every tile.

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

const blurHead = (type, width, height) => `
  @group(0) @binding(0) var<storage, read> source: array<${type}>;
  @group(0) @binding(1) var<storage, read_write> result: array<${type}>;
  const width = ${width};
  const height = ${height};`;

/** Makes the three styles from `across(x, y)`, the first pass, and `down(a, b, c)`, the second. */
function blurStyles(head, value, columns, height) {
  const strips = (strip) => ({
    blocks: [columns / 32, height / strip / 4],
    code: `${head}
        @compute @workgroup_size(32, 4) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
          let x = i32(id.x);
          let y = i32(id.y) * ${strip};
          ${times(strip + 2, (at) => `let row${at} = across(x, y + ${at} - 1);`)}
          ${times(strip, (at) => `result[(y + ${at}) * ${columns} + x] = down(row${at}, row${at + 1}, row${at + 2});`)}
        }`,
  });
  return {
    direct: {
      blocks: [columns / 16, height / 16],
      code: `${head}
        @compute @workgroup_size(16, 16) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
          let x = i32(id.x);
          let y = i32(id.y);
          result[y * ${columns} + x] = down(across(x, y - 1), across(x, y), across(x, y + 1));
        }`,
    },
    'workgroup tile': {
      blocks: [columns / 16, height / 16],
      code: `${head}
        var<workgroup> rows: array<${value}, 16 * 18>;
        @compute @workgroup_size(16, 16)
        fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) own: u32) {
          let x = i32(id.x);
          let y = i32(id.y);
          rows[own] = across(x, y - 1);
          if (own < 32) { rows[own + 256] = across(x, y + 15); }
          workgroupBarrier();
          result[y * ${columns} + x] = down(rows[own], rows[own + 16], rows[own + 32]);
        }`,
    },
    'strips of 8 rows': strips(8),
    'strips of 16 rows': strips(16),
  };
}

export function blurOfFloats(width, height) {
  const head = `${blurHead('f32', width, height)}
    fn down(a: f32, b: f32, c: f32) -> f32 { return (a + b + c) / 3; }
    fn across(x: i32, y: i32) -> f32 {
      let row = clamp(y, 0, height - 1) * width;
      return down(source[row + max(x - 1, 0)], source[row + x], source[row + min(x + 1, width - 1)]);
    }`;
  return blurStyles(head, 'f32', width, height);
}

/** A thread has one word, which is two pixels. */
export function blurOfHalfWords(width, height) {
  const head = `${blurHead('u32', width / 2, height)}
    fn mean(a: vec2<u32>, b: vec2<u32>, c: vec2<u32>) -> vec2<u32> { return ((a + b + c) & vec2(0xffffu)) / 3u; }
    fn down(a: vec2<u32>, b: vec2<u32>, c: vec2<u32>) -> u32 {
      let both = mean(a, b, c);
      return both.x | (both.y << 16);
    }
    fn across(x: i32, y: i32) -> vec2<u32> {
      let row = clamp(y, 0, height - 1) * width;
      let word = source[row + x];
      let own = vec2(word & 0xffffu, word >> 16);
      let left = select(source[row + max(x - 1, 0)] >> 16, own.x, x == 0);
      let right = select(source[row + min(x + 1, width - 1)] & 0xffffu, own.y, x == width - 1);
      return mean(vec2(left, own.x), own, vec2(own.y, right));
    }`;
  return blurStyles(head, 'vec2<u32>', width / 2, height);
}

export function matrixProduct(side) {
  const head = (type) => `
    @group(0) @binding(0) var<storage, read> a: array<${type}>;
    @group(0) @binding(1) var<storage, read> b: array<${type}>;
    @group(0) @binding(2) var<storage, read_write> product: array<${type}>;
    const row = ${type === 'f32' ? side : side / 4}u;`;
  const main = `@compute @workgroup_size(16, 16)
    fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) own: vec3<u32>)`;
  const sums = times(4, (at) => `var sum${at} = vec4<f32>();`);
  const results = times(4, (at) => `product[(id.y * 4 + ${at}) * row + id.x] = sum${at};`);
  const fourSteps = (left, right) => `
    ${times(4, (at) => `let left${at} = ${left(at)}; let right${at} = ${right(at)};`)}
    ${times(4, (k) => times(4, (at) => `sum${at} += left${at}[${k}] * right${k};`))}`;
  return {
    'workgroup tiles': {
      blocks: [side / 16, side / 16],
      code: `${head('f32')}
        var<workgroup> left: array<f32, 256>;
        var<workgroup> right: array<f32, 256>;
        ${main} {
          var sum = 0.0;
          for (var start = 0u; start < row; start += 16) {
            left[own.y * 16 + own.x] = a[id.y * row + start + own.x];
            right[own.y * 16 + own.x] = b[(start + own.y) * row + id.x];
            workgroupBarrier();
            for (var k = 0u; k < 16; k++) { sum += left[own.y * 16 + k] * right[k * 16 + own.x]; }
            workgroupBarrier();
          }
          product[id.y * row + id.x] = sum;
        }`,
    },
    'register tiles': {
      blocks: [side / 64, side / 64],
      code: `${head('vec4<f32>')}
        ${main} {
          ${sums}
          for (var k = 0u; k < row; k++) {
            ${fourSteps(
              (at) => `a[(id.y * 4 + ${at}) * row + k]`,
              (at) => `b[(k * 4 + ${at}) * row + id.x]`,
            )}
          }
          ${results}
        }`,
    },
    'workgroup and register tiles': {
      blocks: [side / 64, side / 64],
      code: `${head('vec4<f32>')}
        var<workgroup> left: array<vec4<f32>, 256>;
        var<workgroup> right: array<vec4<f32>, 256>;
        ${main} {
          ${sums}
          let at = own.y * 16 + own.x;
          for (var start = 0u; start < row; start += 4) {
            left[at] = a[((id.y - own.y) * 4 + at / 4) * row + start + at % 4];
            right[at] = b[(start * 4 + own.y) * row + id.x];
            workgroupBarrier();
            for (var k = 0u; k < 4; k++) {
              ${fourSteps(
                (at) => `left[(own.y * 4 + ${at}) * 4 + k]`,
                (at) => `right[(k * 4 + ${at}) * 16 + own.x]`,
              )}
            }
            workgroupBarrier();
          }
          ${results}
        }`,
    },
  };
}
