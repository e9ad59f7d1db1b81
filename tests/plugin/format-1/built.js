// source.ts
import { built as __polyloom0 } from "polyloom/runtime";
var sumOfSquares = __polyloom0(
  1,
  // @ts-ignore
  { at: "source.ts:5", captures: {}, regions: [[{ program: { "scalars": [], "arrays": [{ "position": 0, "element": "f64", "plain": false, "written": false }, { "position": 1, "element": "f64", "plain": false, "written": true }], "outputCount": 3, "frameBytes": 224, "parallel": true, "base64": "AGFzbQEAAAABHQVgA39/fwBgAX8BfGABfwBgA39/fwBgBH9/f38AAiECA2VudgZtZW1vcnkCAwGAgAQDZW52CHBhcmFsbGVsAAADBQQBAgMEBjQFfwFBAAt+AUIAC30BQwAAAAALfAFEAAAAAAAAAAALewH9DAAAAAAAAAAAAAAAAAAAAAALBxUDBHBsYW4AAQNydW4AAgR0YXNrAAQKnQ0EsQIQAX8BfwF8AXwBfgF/AX8BfwF8AXwBfgF/AX8BfwF8AX8gAEGAYGohASAAQfhgaiECIAErAJAgIQMgA0QAAAAAAAA4Q6AiBL0iBaciBiEHIAckACMAIQggASsAyCAhCSAJRAAAAAAAADhDoCIKvSILpyIMIQ0gDSQAIwAhDiABRAAAAAAAAAAAOQCYICABIAi3Ig85AKAgIAEgDzkAqCAgAUQAAAAAAAAAADkAsCAgAUQAAAAAAAAAADkAuCAgASAOtzkA0CAgAUQAAAAAAAAAADkA2CAgAUQAAAAAAAAAADkA4CAgASAIIA4gCCAOSBsiELc5AOggIAEgCCAQRrc5APAgIAEgD0S5HoUxkGsDQKJEAAAAAAAA8L8gCCAOa0F/akEASBs5AJAhIAArAJABC+gDIwF/AX8BfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX8BfwF/AX8BfgF8AXwBfAF+AX8BfwF/AX8BfwF/AX8BfwF/AX4BfgF+AX8gAEGAYGohASAAQfhgaiECIAArAAj8BqdBgGBqJAAjACEDIAArAED8BqdBgGBqJAAjACEEIAErAJAgIQUgBUQAAAAAAAA4Q6AiBr0iB6ciCCEJIAkkACMAIQogASsAgCAhCyALRAAAAAAAADhDoCIMvSINpyIOIQ8gDyQAIwAhECAAQcABaiERIBEgAzYAACARIAQ2AAggESAKNgAQIBEgEDYAGCAKrCISIApEAAAAAAAAcED9FCAKt0S5HoUxkGsDQKIiE0TxaOOItfgEP6L9FP32Af0hAJ0iFEQAAAAAAAA4Q6AiFb0iFqciFyEYQQEgGCAYQQFIGyEZIBBBIGwhGiAZIBogGSAaSBtBAUQAAAAAAGoIQSATZRtBEGwiG0F/amohHCAbIR0gHUEARwR/IBwgHW4FIBwgHWwLQRBsIR5BASAeIB5BAUkbIh9Bf2qtfCEgIB+tIiEhIiAiQgBSBH4gICAigAUgICAifgunISMgI0EBRgRAIBFBAEEAEIMABSAjBEBBACARICMQgAALCyACRAAAAAAAAAAAOQCAIAvpBkMBfwF/AX8BfwF+AXwBfAF8AX4BfwF/AX8BfwF/AX8BfwF/AX8BfwF+AX4BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BfwF/AX8BewF7AXsBewF7AXsBewF7AXsBewF7AXsBewF7AXsBewF/AX4BfwF/AXwBfyAAKAAAIQMgACgACCEEIAAoABAhBSAAKAAYIQYgBawhByAFRAAAAAAAAHBA/RQgBbdEuR6FMZBrA0CiIghE8WjjiLX4BD+i/RT99gH9IQCdIglEAAAAAAAAOEOgIgq9IgunIgwhDUEBIA0gDUEBSBshDiAGQSBsIQ8gDiAPIA4gD0gbQQFEAAAAAABqCEEgCGUbQRBsIhBBf2pqIREgECESIBJBAEcEfyARIBJuBSARIBJsC0EQbCETQQEgEyATQQFJGyIUrSAUIAFsIhWsfCEWIAcgFiAHIBZTGyIXpyAVayEYQQAgGCAYQQBIGyIZQQR2IhohGyAbJAAjACEcIAMgASAUQQhsbCIdaiEeIB4kACMAIR8gGUFwaiEgQQAgICAgQQBIGyEhICEkACMAISIgHSAEaiEjICMkACMAISRBACElQQJBASAbQQAgGSAZQRBIGyImQQ9qQQR2SBshJwNAIB9BACAiICVBAEYiKBtBCGwiKWohKiApICRqIStBACEsIBxBASAoGyEtICwgLUgEQANAICxBgAFsIi4gKmohLyAv/QAAgCAhMCAv/QAAkCAhMSAv/QAAoCAhMiAv/QAAsCAhMyAv/QAAwCAhNCAv/QAA0CAhNSAv/QAA4CAhNiAv/QAA8CAhNyAwIDD98gEhOCAxIDH98gEhOSAyIDL98gEhOiAzIDP98gEhOyA0IDT98gEhPCA1IDX98gEhPSA2IDb98gEhPiA3IDf98gEhPyAuICtqIUAgQCA4/QsAgCAgQCA5/QsAkCAgQCA6/QsAoCAgQCA7/QsAsCAgQCA8/QsAwCAgQCA9/QsA0CAgQCA+/QsA4CAgQCA//QsA8CAgLEEBaiIsIC1IDQALCyAlQQFqIiUgJ0gNAAsgFSAmaq0hQSBBIBdTBEADQCADIEGnQQhsIkJqIUMgQysAgCAhRCAEIEJqIUUgRSBEIESiOQCAICBBQgF8IkEgF1MNAAsLCxMAIABBAEYEQCABIAIgAxCDAAsL" }, admit: (r, t, v = []) => (v[0] = r[0], t(v[0], "Float64Array") && v[0].length >= 1 && v[0].length <= 2147483647) && (v[1] = r[1], t(v[1], "Float64Array") && v[1].length >= 1 && v[1].length <= 2147483647) && v[1] !== v[0] && v }], [{ program: { "scalars": [0], "arrays": [{ "position": 1, "element": "f64", "plain": false, "written": false }, { "position": 2, "element": "f64", "plain": false, "written": false }], "outputCount": 5, "frameBytes": 176, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgqfBQOwAg8BfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX8BfwF/AXwgAEGAYGohASAAQYBhaiECIAErAJggIQMgA0QAAAAAAAA4Q6AiBL0iBaciBiEHIAckACMAIQggASsA0CAhCSAJRAAAAAAAADhDoCIKvSILpyIMIQ0gDSQAIwAhDiABIAi3Ig85AKAgIAFEAAAAAAAAAAA5AKggIAEgDzkAsCAgAUQAAAAAAAAAADkAuCAgAUQAAAAAAAAAADkAwCAgAUQAAAAAAAAAADkA2CAgASAIIA4gCCAOSBu3OQDgICABIA63OQDoICABRAAAAAAAAAAAOQDwICABRAAAAAAAAAAAOQD4ICABIA9EAAAAAAAAJkCiRAAAAAAAAPC/IAggDmtBf2pBAEgbOQCoISAAKwCoAQvnAhsBfwF/AX8BfwF8AXwBfAF+AX8BfwF/AXwBfwF/AX8BfAF/AX8BfAF8AXwBfAF/AXwBfwF8AXwgAEGAYGohASAAQYBhaiECIAArABD8BqdBgGBqJAAjACEDIAArAEj8BqdBgGBqJAAjACEEIAErAIggIQUgASsAmCAhBiAGRAAAAAAAADhDoCIHvSIIpyIJIQogCiQAIwAhCyAFIQxBACENIAtBAnYiDiEPIA0gD0gEQANAIAwhECAEIA1BIGxqIhEhEiASKwCAICETIBIrAIggIRQgEisAkCAhFSASKwCYICEWIBYgFSAQIBOgIBSgoKAhDCANQQFqIg0gD0gNAAsLIA9BBGwhFyAXIAtIBEADQCAMIRggBCAXQQhsaiEZIBkrAIAgIRogGCAaoCEMIBdBAWoiFyALSA0ACwsgDCEbIAJEAAAAAAAAAAA5AIAgIAIgGzkAmCAgAkQAAAAAAAAAADkAoCALAgAL" }, admit: (r, t, v = []) => (v[0] = r[1], typeof v[0] === "number" && v[0] >= -65536 && v[0] <= 65536) && (v[1] = r[0], t(v[1], "Float64Array") && v[1].length >= 1 && v[1].length <= 2147483647) && (v[2] = r[2], t(v[2], "Float64Array") && v[2].length >= 1 && v[2].length <= 2147483647) && v[2] !== v[1] && v, finish: (o, r, v) => {
    const at = (s) => o[s + 1] < 6 ? [o[s], o[s] !== 0, void 0, null][o[s + 1]] : v[o[s + 1] - 6];
    if (o[4] !== 4) r[1] = at(3);
    return { values: r };
  } }, { program: { "scalars": [0], "arrays": [{ "position": 1, "element": "f64", "plain": false, "written": false }, { "position": 2, "element": "f64", "plain": false, "written": false }], "outputCount": 5, "frameBytes": 176, "parallel": false, "base64": "AGFzbQEAAAABEQNgAX8BfGABfwBgBH9/f38AAhIBA2VudgZtZW1vcnkCAwGAgAQDBAMAAQIGNAV/AUEAC34BQgALfQFDAAAAAAt8AUQAAAAAAAAAAAt7Af0MAAAAAAAAAAAAAAAAAAAAAAsHFQMEcGxhbgAAA3J1bgABBHRhc2sAAgqfBQOwAg8BfwF/AXwBfAF+AX8BfwF/AXwBfAF+AX8BfwF/AXwgAEGAYGohASAAQYBhaiECIAErAJggIQMgA0QAAAAAAAA4Q6AiBL0iBaciBiEHIAckACMAIQggASsA0CAhCSAJRAAAAAAAADhDoCIKvSILpyIMIQ0gDSQAIwAhDiABIAi3Ig85AKAgIAFEAAAAAAAAAAA5AKggIAEgDzkAsCAgAUQAAAAAAAAAADkAuCAgAUQAAAAAAAAAADkAwCAgAUQAAAAAAAAAADkA2CAgASAIIA4gCCAOSBu3OQDgICABIA63OQDoICABRAAAAAAAAAAAOQDwICABRAAAAAAAAAAAOQD4ICABIA9EAAAAAAAAJkCiRAAAAAAAAPC/IAggDmtBf2pBAEgbOQCoISAAKwCoAQvnAhsBfwF/AX8BfwF8AXwBfAF+AX8BfwF/AXwBfwF/AX8BfAF/AX8BfAF8AXwBfAF/AXwBfwF8AXwgAEGAYGohASAAQYBhaiECIAArABD8BqdBgGBqJAAjACEDIAArAEj8BqdBgGBqJAAjACEEIAErAIggIQUgASsAmCAhBiAGRAAAAAAAADhDoCIHvSIIpyIJIQogCiQAIwAhCyAFIQxBACENIAtBAnYiDiEPIA0gD0gEQANAIAwhECAEIA1BIGxqIhEhEiASKwCAICETIBIrAIggIRQgEisAkCAhFSASKwCYICEWIBYgFSAQIBOgIBSgoKAhDCANQQFqIg0gD0gNAAsLIA9BBGwhFyAXIAtIBEADQCAMIRggBCAXQQhsaiEZIBkrAIAgIRogGCAaoCEMIBdBAWoiFyALSA0ACwsgDCEbIAJEAAAAAAAAAAA5AIAgIAIgGzkAmCAgAkQAAAAAAAAAADkAoCALAgAL" }, admit: (r, t, v = []) => (v[0] = r[1], typeof v[0] === "number" && true) && (v[1] = r[0], t(v[1], "Float64Array") && v[1].length >= 1 && v[1].length <= 2147483647) && (v[2] = r[2], t(v[2], "Float64Array") && v[2].length >= 1 && v[2].length <= 2147483647) && v[2] !== v[1] && v, finish: (o, r, v) => {
    const at = (s) => o[s + 1] < 6 ? [o[s], o[s] !== 0, void 0, null][o[s + 1]] : v[o[s + 1] - 6];
    if (o[4] !== 4) r[1] = at(3);
    return { values: r };
  } }]], rebuild: ($polyloom$original, $polyloom$captures, $polyloom$0, $polyloom$1) => {
    const $polyloom$same = (value) => value, $polyloom$self = (values) => {
      const squares = new Float64Array(values.length);
      {
        const $polyloom$outcome = $polyloom$0.active && $polyloom$0.run([values, squares, void 0, $polyloom$captures]);
        if ($polyloom$outcome) {
          if ($polyloom$outcome.exit === "return") return $polyloom$outcome.returned;
        } else {
          for (let i = 0; i < values.length; i++) squares[i] = values[i] * values[i];
          ;
          $polyloom$0.ranPlain();
        }
      }
      let sum = 0;
      {
        const $polyloom$outcome = $polyloom$1.active && $polyloom$1.run([values, sum, squares, void 0, $polyloom$captures]);
        if ($polyloom$outcome) {
          sum = $polyloom$outcome.values[1];
          if ($polyloom$outcome.exit === "return") return $polyloom$outcome.returned;
        } else {
          for (let i = 0; i < values.length; i++) sum += squares[i];
          ;
          $polyloom$1.ranPlain();
        }
      }
      return sum;
    };
    return [$polyloom$self, async (values) => {
      const squares = new Float64Array(values.length);
      {
        const $polyloom$outcome = $polyloom$0.active && await $polyloom$0.runAsync([values, squares, void 0, $polyloom$captures]);
        if ($polyloom$outcome) {
          if ($polyloom$outcome.exit === "return") return $polyloom$outcome.returned;
        } else {
          for (let i = 0; i < values.length; i++) squares[i] = values[i] * values[i];
          ;
          $polyloom$0.ranPlain();
        }
      }
      let sum = 0;
      {
        const $polyloom$outcome = $polyloom$1.active && await $polyloom$1.runAsync([values, sum, squares, void 0, $polyloom$captures]);
        if ($polyloom$outcome) {
          sum = $polyloom$outcome.values[1];
          if ($polyloom$outcome.exit === "return") return $polyloom$outcome.returned;
        } else {
          for (let i = 0; i < values.length; i++) sum += squares[i];
          ;
          $polyloom$1.ranPlain();
        }
      }
      return sum;
    }];
  } }
)(
  (values) => {
    const squares = new Float64Array(values.length);
    for (let i = 0; i < values.length; i++) squares[i] = values[i] * values[i];
    let sum = 0;
    for (let i = 0; i < values.length; i++) sum += squares[i];
    return sum;
  },
  { fallback: "throw" }
);
export {
  sumOfSquares
};
