// The programs that format-1.json was made for. Neither they nor that file may change: it stands for users' files.

export function product(a, b, c, n) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}

export function smoothing({ f32, func, input, rdom, repeatEdge, vars }, weight = 0.5) {
  const [x, y] = vars('x', 'y');
  const source = repeatEdge(input('photo', f32, 2));
  const across = func(
    'across',
    [x, y],
    source
      .at(x.sub(1), y)
      .add(source.at(x.add(1), y))
      .mul(weight),
  );
  const r = rdom([[0, 3]]);
  const down = func('down', [x, y], f32(0));
  down.update([x, y], down.at(x, y).add(across.at(x, y.add(r.x))));
  return func('smooth', [x, y], down.at(x, y).mul(0.25));
}
