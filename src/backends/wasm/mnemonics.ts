/** The names that WebAssembly's text format has for instructions, by opcode. */

/** Each run of names starts at its key. A dash stands for an opcode that means nothing. */
function numbered(runs: Readonly<Record<number, string>>): ReadonlyMap<number, string> {
  return new Map(
    Object.entries(runs).flatMap(([first, names]) =>
      names
        .trim()
        .split(/\s+/)
        .flatMap((name, at) => (name === '-' ? [] : [[Number(first) + at, name] as const])),
    ),
  );
}

const of = (prefix: string, names: string) => `${names.replaceAll(/\w+/g, `${prefix}.$&`)} `;
const each = (prefixes: string, names: string) => prefixes.replaceAll(/\w+/g, (prefix) => of(prefix, names));

const integerTests = 'eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u';
const floatTests = 'eq ne lt gt le ge';
const extensions = (from: string) =>
  `extend_low_${from}_s extend_high_${from}_s extend_low_${from}_u extend_high_${from}_u`;
const products = (from: string) => extensions(from).replaceAll('extend', 'extmul');
const saturating = 'shl shr_s shr_u add add_sat_s add_sat_u sub sub_sat_s sub_sat_u';

export const plainMnemonics = (): ReadonlyMap<number, string> =>
  numbered({
    0x00: 'unreachable nop block loop if else',
    0x0b: 'end br br_if - return call',
    0x1a: 'drop select',
    0x20: of('local', 'get set tee') + of('global', 'get set'),
    0x28:
      each('i32 i64 f32 f64', 'load') +
      of('i32', 'load8_s load8_u load16_s load16_u') +
      of('i64', 'load8_s load8_u load16_s load16_u load32_s load32_u') +
      each('i32 i64 f32 f64', 'store') +
      of('i32', 'store8 store16') +
      of('i64', 'store8 store16 store32'),
    0x41:
      each('i32 i64 f32 f64', 'const') +
      each('i32 i64', `eqz ${integerTests}`) +
      each('f32 f64', floatTests) +
      each('i32 i64', 'clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr') +
      each('f32 f64', 'abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign') +
      of('i32', 'wrap_i64 trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u') +
      of('i64', 'extend_i32_s extend_i32_u trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u') +
      of('f32', 'convert_i32_s convert_i32_u convert_i64_s convert_i64_u demote_f64') +
      of('f64', 'convert_i32_s convert_i32_u convert_i64_s convert_i64_u promote_f32') +
      'i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64 ' +
      of('i32', 'extend8_s extend16_s') +
      of('i64', 'extend8_s extend16_s extend32_s'),
  });

/** After the byte 0xfc. */
export const miscellaneousMnemonics = (): ReadonlyMap<number, string> =>
  numbered({
    0: each('i32 i64', 'trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u'),
    10: 'memory.copy memory.fill',
  });

/** After the byte 0xfd. */
export const vectorMnemonics = (): ReadonlyMap<number, string> =>
  numbered({
    0:
      of('v128', 'load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u') +
      of('v128', 'load8_splat load16_splat load32_splat load64_splat store const') +
      of('i8x16', 'shuffle swizzle') +
      each('i8x16 i16x8 i32x4 i64x2 f32x4 f64x2', 'splat') +
      each('i8x16 i16x8', 'extract_lane_s extract_lane_u replace_lane') +
      each('i32x4 i64x2 f32x4 f64x2', 'extract_lane replace_lane') +
      each('i8x16 i16x8 i32x4', integerTests) +
      each('f32x4 f64x2', floatTests) +
      of('v128', 'not and andnot or xor bitselect any_true load8_lane load16_lane load32_lane load64_lane') +
      of('v128', 'store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero') +
      'f32x4.demote_f64x2_zero f64x2.promote_low_f32x4',
    96:
      of('i8x16', 'abs neg popcnt all_true bitmask narrow_i16x8_s narrow_i16x8_u') +
      of('f32x4', 'ceil floor trunc nearest') +
      of('i8x16', saturating) +
      of('f64x2', 'ceil floor') +
      of('i8x16', 'min_s min_u max_s max_u') +
      'f64x2.trunc i8x16.avgr_u ' +
      of('i16x8', 'extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u') +
      of('i32x4', 'extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u'),
    128:
      of('i16x8', `abs neg q15mulr_sat_s all_true bitmask narrow_i32x4_s narrow_i32x4_u ${extensions('i8x16')}`) +
      of('i16x8', saturating) +
      'f64x2.nearest ' +
      of('i16x8', `mul min_s min_u max_s max_u - avgr_u ${products('i8x16')}`),
    160:
      of('i32x4', `abs neg - all_true bitmask - - ${extensions('i16x8')} shl shr_s shr_u add - - sub - - -`) +
      of('i32x4', `mul min_s min_u max_s max_u dot_i16x8_s - ${products('i16x8')}`),
    192:
      of('i64x2', `abs neg - all_true bitmask - - ${extensions('i32x4')} shl shr_s shr_u add - - sub - - -`) +
      of('i64x2', `mul eq ne lt_s gt_s le_s ge_s ${products('i32x4')}`),
    224:
      each('f32x4 f64x2', 'abs neg - sqrt add sub mul div min max pmin pmax') +
      of('i32x4', 'trunc_sat_f32x4_s trunc_sat_f32x4_u') +
      of('f32x4', 'convert_i32x4_s convert_i32x4_u') +
      of('i32x4', 'trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero') +
      of('f64x2', 'convert_low_i32x4_s convert_low_i32x4_u'),
  });
