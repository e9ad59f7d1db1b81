"""The pipelines of examples/pipelines in Halide. Each takes its inputs by name, and the settings of one schedule."""

from functools import reduce
from operator import add

import halide as hl

x, y, z, c, k, xi, yi = (hl.Var(name) for name in ("x", "y", "z", "c", "k", "xi", "yi"))
repeat_edge = hl.BoundaryConditions.repeat_edge


def number(value):
    """An f32 constant. Halide warns about a Python float that it has to round."""
    return hl.f32(hl.f64(value))


def define(variables, value):
    func = hl.Func()
    func[variables] = value
    return func


def luma(source):
    return source[x, y, 0] * number(0.299) + source[x, y, 1] * number(0.587) + source[x, y, 2] * number(0.114)


def mix(a, b, t):
    return a + (b - a) * t


def blur(photo, rows, lanes, placement):
    across = define((x, y), (photo[x - 1, y] + photo[x, y] + photo[x + 1, y]) / 3)
    down = define((x, y), (across[x, y - 1] + across[x, y] + across[x, y + 1]) / 3)

    down.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    if placement == "rows":
        across.store_at(down, y).compute_at(down, yi).vectorize(x, lanes)
    elif placement == "vectors":
        across.store_at(down, y).compute_at(down, x).vectorize(x, lanes)
    return down


def unsharp(photo, rows, lanes, inline_gain=False):
    def gaussian(at):
        total = at(0) * number(0.2707)
        for distance, weight in enumerate((0.2167, 0.1113, 0.03665), 1):
            total += (at(-distance) + at(distance)) * number(weight)
        return total

    grey = define((x, y), luma(repeat_edge(photo)))
    down = define((x, y), gaussian(lambda d: grey[x, y + d]))
    across = define((x, y), gaussian(lambda d: down[x + d, y]))
    gain = define((x, y), (grey[x, y] * 2 - across[x, y]) / (grey[x, y] + 2**-12))
    sharp = define((x, y, c), gain[x, y] * photo[x, y, c])

    sharp.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    if inline_gain:
        sharp.bound(c, 0, 3).reorder(c, x, yi, y).unroll(c)
    else:
        sharp.reorder(x, c, yi, y)
    for stage in (grey, down) if inline_gain else (grey, down, gain):
        stage.store_at(sharp, y).compute_at(sharp, yi).vectorize(x, lanes)
    return sharp


def harris(photo, rows, lanes, fused=True):
    def sobel(step):
        return (step(-1) + step(0) * 2 + step(1)) * number(1 / 12)

    grey = define((x, y), luma(photo))
    slopes = (
        sobel(lambda d: grey[x + 1, y + d] - grey[x - 1, y + d]),
        sobel(lambda d: grey[x + d, y + 1] - grey[x + d, y - 1]),
    )
    # These bindings cannot pass a func to compute_with. A tuple gives the same loop.
    stages = [define((x, y), slopes)] if fused else [define((x, y), slope) for slope in slopes]

    def windowed(a, b):
        def slope(axis, dx, dy):
            return stages[0][x + dx, y + dy][axis] if fused else stages[axis][x + dx, y + dy]

        terms = [slope(a, dx, dy) * slope(b, dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
        return sum(terms[1:], terms[0])

    xx, yy, xy = windowed(0, 0), windowed(1, 1), windowed(0, 1)
    response = define((x, y), xx * yy - xy * xy - (xx + yy) * (xx + yy) * number(0.04))

    response.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    for stage in (grey, *stages):
        stage.store_at(response, y).compute_at(response, yi).vectorize(x, lanes)
    return response


def histogram_equalization(photo):
    red, green, blue = (hl.u16(photo[x, y, channel]) for channel in range(3))
    grey = define((x, y), hl.u8((red * 77 + green * 150 + blue * 29) / 256))
    column, row, darker = hl.RDom([(0, photo.width())]), hl.RDom([(0, photo.height())]), hl.RDom([(1, 255)])
    in_row = define((x, y), 0)
    in_row[hl.i32(grey[column.x, y]), y] += 1
    histogram = define((x,), 0)
    histogram[x] += in_row[x, row.x]
    at_most = define((x,), histogram[x])
    at_most[darker.x] = at_most[darker.x - 1] + at_most[darker.x]
    shift = define((x,), hl.i16(hl.f32(at_most[x]) / hl.f32(photo.width() * photo.height()) * 255) - hl.i16(x))
    change = define((x, y), shift[hl.i32(grey[x, y])])
    equalized = define((x, y, c), hl.u8_sat(hl.i16(photo[x, y, c]) + change[x, y]))

    grey.compute_root().parallel(y, 16).vectorize(x, 32)
    in_row.compute_root().vectorize(x, 8).update().parallel(y, 16)
    histogram.compute_root().update().reorder(x, row.x).vectorize(x, 8)
    at_most.compute_root()
    shift.compute_root()
    change.compute_at(equalized, y)
    equalized.reorder(x, c, y).parallel(y, 16).vectorize(x, 32)
    return equalized


def bilateral_grid(photo):
    def binomial(at):
        return at(-2) + at(-1) * 4 + at(0) * 6 + at(1) * 4 + at(2)

    cell, steps = 8, 10
    r = hl.RDom([(0, cell), (0, cell)])
    sample = hl.clamp(repeat_edge(photo)[x * cell + r.x - cell // 2, y * cell + r.y - cell // 2], 0, 1)
    grid = define((x, y, z, c), hl.f32(0))
    grid[x, y, hl.i32(sample * steps + 0.5), c] += hl.select(c == 0, sample, 1.0)
    blur_z = define((x, y, z, c), binomial(lambda d: grid[x, y, z + d, c]))
    blur_x = define((x, y, z, c), binomial(lambda d: blur_z[x + d, y, z, c]))
    blur_y = define((x, y, z, c), binomial(lambda d: blur_x[x, y + d, z, c]))
    depth = hl.clamp(photo[x, y], 0, 1) * steps

    def sliced(channel):
        def line(dy, dz):
            ends = (blur_y[x / cell + dx, y / cell + dy, hl.i32(depth) + dz, channel] for dx in (0, 1))
            return mix(*ends, hl.f32(x % cell) / cell)

        layers = (mix(line(0, dz), line(1, dz), hl.f32(y % cell) / cell) for dz in (0, 1))
        return mix(*layers, depth - hl.i32(depth))

    smooth = define((x, y), sliced(0) / sliced(1))

    grid.compute_at(blur_z, y).update().reorder(c, r.x, r.y, x, y).unroll(c)
    for stage in (blur_z, blur_x, blur_y):
        stage.compute_root().reorder(c, x, z, y).parallel(y).vectorize(x, 8).unroll(c)
    smooth.parallel(y, 8).vectorize(x, 8)
    return smooth


def local_laplacian(photo, strength, stored_rows):
    scales, brightnesses, fine = 6, 8, 256
    span = fine * (brightnesses - 1)

    def shrink(source, *rest):
        def taps(at):
            return (at(-1) + (at(0) + at(1)) * 3 + at(2)) * 0.125

        rows = define((x, y, *rest), taps(lambda d: source[(x, y * 2 + d, *rest)]))
        small = define((x, y, *rest), taps(lambda d: rows[(x * 2 + d, y, *rest)]))
        small.compute_root().reorder(x, *rest, y).parallel(y).vectorize(x, 8)
        if stored_rows:
            rows.compute_at(small, rest[0] if rest else y).vectorize(x, 8)
        return small

    def enlarged(source, *rest):
        def along(v, at):
            return mix(at((v - 1) / 2), at((v + 1) / 2), 0.75 - hl.f32(v % 2) * 0.5)

        return along(y, lambda row: along(x, lambda column: source[(column, row, *rest)]))

    grey = define((x, y), hl.clamp(luma(repeat_edge(photo)), 0, 1))
    distance = hl.f32(x) / fine
    boost = define((x,), strength * distance * hl.exp(distance * distance * -0.5))
    guides = [grey]
    remapped = [define((x, y, k), grey[x, y] + boost[hl.clamp(hl.i32(grey[x, y] * span), 0, span) - k * fine])]
    for _ in range(1, scales):
        guides.append(shrink(guides[-1]))
        remapped.append(shrink(remapped[-1], k))

    merged = None
    for scale in reversed(range(scales)):
        position = guides[scale][x, y] * (brightnesses - 1)
        below = hl.clamp(hl.i32(position), 0, brightnesses - 2)
        details = [remapped[scale][x, y, below + d] for d in (0, 1)]
        if merged is not None:
            details = [detail - enlarged(remapped[scale + 1], below + d) for d, detail in enumerate(details)]
        detail = mix(*details, position - below)
        merged = define((x, y), detail if merged is None else enlarged(merged) + detail)
        if scale > 0:
            merged.compute_root().parallel(y).vectorize(x, 8)
    gain = define((x, y), (merged[x, y] + number(0.01)) / (grey[x, y] + number(0.01)))
    detailed = define((x, y, c), photo[x, y, c] * gain[x, y])

    boost.compute_root()
    grey.compute_root().parallel(y, 16).vectorize(x, 8)
    gain.compute_at(detailed, yi).vectorize(x, 8)
    detailed.split(y, y, yi, 16).reorder(x, c, yi, y).parallel(y).vectorize(x, 8)
    return detailed


def resize(photo, scale):
    narrowing = hl.min(scale, 1)
    radius = 2 / narrowing
    tap = hl.RDom([(0, hl.i32(hl.ceil(radius * 2)))])

    def centre(v):
        return (hl.f32(v) + 0.5) / scale - 0.5

    def first(v):
        return hl.i32(hl.ceil(centre(v) - radius))

    def weights():
        t = hl.abs((hl.f32(first(x) + k) - centre(x)) * narrowing)
        near, far = (t * 1.5 - 2.5) * t * t + 1, ((t * -0.5 + 2.5) * t - 4) * t + 2
        cubic = define((x, k), hl.select(t < 1, near, hl.select(t < 2, far, 0.0)))
        total = define((x,), hl.sum(cubic[x, tap.x])).compute_root()
        return define((x, k), cubic[x, k] / total[x]).compute_root()

    rows = define((x, y, c), hl.sum(weights()[y, tap.x] * repeat_edge(photo)[x, first(y) + tap.x, c]))
    resized = define((x, y, c), hl.sum(weights()[x, tap.x] * rows[first(x) + tap.x, y, c]))

    rows.compute_at(resized, c).vectorize(x, 32)
    resized.reorder(x, c, y).parallel(y, 8).vectorize(x, 8)
    return resized


def matrix_product(a, b, columns, rows):
    packed = define((x, y), b[x, y])
    r = hl.RDom([(0, a.width())])
    dot = define((x, y), hl.f32(0))
    dot[x, y] += a[r.x, y] * packed[x, r.x]
    product = define((x, y), dot[x, y])

    product.tile(x, y, xi, yi, columns, rows).reorder(xi, yi, y, x).parallel(x).vectorize(xi).unroll(yi)
    packed.compute_at(product, x).vectorize(x, 8)
    dot.compute_at(product, y).vectorize(x).unroll(y)
    dot.update().reorder(x, y, r.x).vectorize(x).unroll(y)
    return product


def convolution(features, weights, bias, channels, columns):
    r = hl.RDom([(0, weights.dim(dimension).extent()) for dimension in (1, 2, 3)])
    total = define((c, x, y), bias[c])
    total[c, x, y] += weights[c, r.x, r.y, r.z] * features[r.x, x + r.y, y + r.z]
    activated = define((c, x, y), hl.max(total[c, x, y], 0))

    activated.tile(c, x, k, xi, channels, columns).reorder(k, xi, x, c, y).parallel(y).vectorize(k).unroll(xi)
    total.compute_at(activated, x).vectorize(c).unroll(x)
    total.update().reorder(c, x, r.x, r.y, r.z).vectorize(c).unroll(x)
    return activated


def demosaic(photo, rows, lanes, stored):
    edged = repeat_edge(photo)

    def raw(column, row):
        return hl.i16(edged[column, row])

    left, right, up, down = raw(x - 1, y), raw(x + 1, y), raw(x, y - 1), raw(x, y + 1)
    along = hl.select(hl.abs(left - right) < hl.abs(up - down), left + right, up + down) / 2
    even_column, even_row = x % 2 == 0, y % 2 == 0
    green = define((x, y), hl.select(even_column == even_row, raw(x, y), along))
    tint = define((x, y), raw(x, y) - green[x, y])
    across = define((x, y), tint[x - 1, y] + tint[x + 1, y])
    vertical, diagonal = tint[x, y - 1] + tint[x, y + 1], across[x, y - 1] + across[x, y + 1]

    def colour(own_column, own_row):
        in_row = hl.select(own_column, tint[x, y], across[x, y] / 2)
        return hl.select(own_row, in_row, hl.select(own_column, vertical / 2, diagonal / 4))

    red, blue = colour(x % 2 != 0, even_row), colour(even_column, y % 2 != 0)
    coloured = define((x, y, c), hl.u8_sat(green[x, y] + hl.select(c == 0, red, hl.select(c == 1, hl.i16(0), blue))))

    coloured.bound(c, 0, 3).split(y, y, yi, rows).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, lanes)
    for stage in (tint, green, across)[:stored]:
        stage.store_at(coloured, y).compute_at(coloured, yi).vectorize(x, lanes)
    return coloured


def non_local_means(photo, columns, rows, lanes):
    edged = repeat_edge(photo)
    at = (x, y, z, k)
    gap = edged[x, y] - edged[x + z, y + k]
    squared = define(at, gap * gap)
    down = define(at, squared[x, y - 1, z, k] + squared[x, y, z, k] + squared[x, y + 1, z, k])
    distance = define(at, down[x - 1, y, z, k] + down[x, y, z, k] + down[x + 1, y, z, k])
    search = hl.RDom([(-2, 5), (-2, 5)])
    nearness = hl.max(1 - distance[x, y, search.x, search.y] * 4, 0)
    weight = nearness * nearness
    totals = define((x, y), (hl.f32(0), hl.f32(0)))
    totals[x, y] = (totals[x, y][0] + weight * edged[x + search.x, y + search.y], totals[x, y][1] + weight)
    denoised = define((x, y), totals[x, y][0] / totals[x, y][1])

    denoised.tile(x, y, xi, yi, columns, rows).parallel(y).vectorize(xi, lanes)
    edged.compute_at(denoised, x).vectorize(edged.args()[0], lanes)
    totals.compute_at(denoised, x).vectorize(x, lanes)
    totals.update().reorder(x, y, search.x, search.y).vectorize(x, lanes)
    down.compute_at(totals, search.x).vectorize(x, lanes)
    return denoised


def optical_flow(photo, rows, lanes, stored):
    def window(at):
        return at(-2) + at(-1) + at(0) + at(1) + at(2)

    edged = repeat_edge(photo)
    mean = define((x, y), (edged[x, y, 0] + edged[x, y, 1]) * 0.5)
    change = edged[x, y, 1] - edged[x, y, 0]
    slopes = define((x, y), (mean[x + 1, y] - mean[x - 1, y], mean[x, y + 1] - mean[x, y - 1], change))
    dx, dy, dt = (slopes[x, y][at] for at in range(3))
    products = define((x, y), (dx * dx, dx * dy, dy * dy, dx * dt, dy * dt))
    down = define((x, y), tuple(window(lambda step: products[x, y + step][at]) for at in range(5)))
    xx, xy, yy, xt, yt = (window(lambda step: down[x + step, y][at]) for at in range(5))
    flow = define((x, y, c), hl.select(c == 0, xy * yt - yy * xt, xy * xt - xx * yt) / (xx * yy - xy * xy + 1 / 64))

    flow.bound(c, 0, 2).split(y, y, yi, rows).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, lanes)
    for stage in (mean, products if stored == "products" else slopes, down):
        stage.store_at(flow, y).compute_at(flow, yi).vectorize(x, lanes)
    return flow


def guided_filter(photo, rows, lanes, stored_edges):
    def window(at):
        return at(-2) + at(-1) + at(0) + at(1) + at(2)

    def means(first, second):
        down = define((x, y), tuple(window(lambda step: it(x, y + step)) for it in (first, second)))
        return down, [window(lambda step: down[x + step, y][at]) * (1 / 32) for at in range(2)]

    edged = repeat_edge(photo)
    sums, (level, energy) = means(lambda *at: edged[at], lambda *at: edged[at] * edged[at])
    variance = energy - level * level
    gain = variance / (variance + 1 / 64)
    line = define((x, y), (gain, level - gain * level))
    line_sums, (mean_gain, mean_offset) = means(lambda *at: line[at][0], lambda *at: line[at][1])
    smoothed = define((x, y), mean_gain * edged[x, y] + mean_offset)

    smoothed.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    for stage in (sums, line, line_sums, edged)[: 3 + stored_edges]:
        stage.store_at(smoothed, y).compute_at(smoothed, yi).vectorize(stage.args()[0], lanes)
    return smoothed


def bell(at):
    return at(-1) + at(0) * 2 + at(1)


def canny(photo, lanes, stored_tallest):
    edged = repeat_edge(photo)
    rows = define((x, y), bell(lambda step: hl.i16(edged[x, y + step])))
    smooth = define((x, y), bell(lambda step: rows[x + step, y]) / 16)
    across = bell(lambda step: smooth[x + 1, y + step] - smooth[x - 1, y + step])
    down = bell(lambda step: smooth[x + step, y + 1] - smooth[x + step, y - 1])
    slopes = define((x, y), (across, down, hl.i16(hl.abs(across)) + hl.i16(hl.abs(down))))
    across, down, own = (slopes[x, y][at] for at in range(3))
    wide, tall = hl.i16(hl.abs(across)), hl.i16(hl.abs(down))

    def beside(dx, dy):
        return hl.max(slopes[x + dx, y + dy][2], slopes[x - dx, y - dy][2])

    diagonal = hl.select((across < 0) == (down < 0), beside(1, 1), beside(1, -1))
    rival = hl.select(tall * 5 < wide * 2, beside(1, 0), wide * 5 < tall * 2, beside(0, 1), diagonal)
    ridge = define((x, y), hl.u8(hl.select(own >= rival, hl.min(own, 255), 0)))
    tallest = define((x, y), hl.max(ridge[x, y - 1], ridge[x, y], ridge[x, y + 1]))
    nearest = hl.max(tallest[x - 1, y], tallest[x, y], tallest[x + 1, y])
    edges = define((x, y), hl.select((ridge[x, y] >= 40) & (nearest >= 90), hl.u8(255), hl.u8(0)))

    edges.split(y, y, yi, 120).parallel(y).vectorize(x, 2 * lanes)
    for stage in (rows, smooth, slopes, ridge, tallest)[: 4 + stored_tallest]:
        stage.store_at(edges, y).compute_at(edges, yi).vectorize(x, lanes)
    return edges


def pull_push(photo, lanes, phases, stored_rows):
    edged = repeat_edge(photo, [(photo.dim(at).min(), photo.dim(at).extent()) for at in range(2)])
    levels = [define((x, y, c), hl.select(c == 0, edged[x, y, 0] * edged[x, y, 1], edged[x, y, 1]))]
    for level in range(5):
        half = define((x, y, c), bell(lambda step: levels[-1][x, y * 2 + step, c]) * 0.25)
        pulled = define((x, y, c), bell(lambda step: half[x * 2 + step, y, c]) * 0.25)
        pulled.compute_root().bound(c, 0, 2).split(y, y, yi, 16).reorder(x, c, yi, y).parallel(y).vectorize(x, lanes)
        half.compute_at(pulled, yi).reorder(c, x, y).unroll(c).vectorize(x, lanes)
        if level == 0 and stored_rows:
            rows = levels[0].in_(half).store_at(pulled, y).compute_at(pulled, yi)
            rows.reorder(c, x, y).unroll(c).vectorize(x, lanes)
        levels.append(pulled)

    pushed = levels.pop()
    while levels:
        finer = levels.pop()
        wide = define((x, y, c), pushed[x / 2, y, c] + pushed[(x + 1) / 2, y, c])
        around = (wide[x, y / 2, c] + wide[x, (y + 1) / 2, c]) * 0.25
        pushed = define((x, y, c), finer[x, y, c] + (1 - finer[x, y, 1]) * around)
        host = pushed.compute_root().reorder(x, c, y) if levels else define((x, y), pushed[x, y, 0] / pushed[x, y, 1])
        host.split(y, y, yi, 32).parallel(y).vectorize(x, lanes)
        wide.store_at(host, y).compute_at(host, yi).fold_storage(y, 4).align_bounds(x, 2)
        if phases:
            wide.split(x, x, xi, 2, hl.TailStrategy.RoundUp).unroll(xi)
        wide.vectorize(x, lanes)
    return host


def separably(source, combine, radius):
    steps = range(-radius, radius + 1)
    down = define((x, y), reduce(combine, (source[x, y + step] for step in steps)))
    return down, define((x, y), reduce(combine, (down[x + step, y] for step in steps)))


def top_hat(photo, rows, lanes):
    edged = repeat_edge(photo)
    eroded_down, eroded = separably(edged, hl.min, 3)
    opened_down, opened = separably(eroded, hl.max, 3)
    peaks = define((x, y), edged[x, y] - opened[x, y])

    peaks.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    for stage in (eroded_down, eroded, opened_down):
        stage.store_at(peaks, y).compute_at(peaks, yi).vectorize(x, lanes)
    return peaks


def threshold(photo, rows, lanes):
    edged = repeat_edge(photo)
    red, green, blue = (hl.u16(edged[x, y, plane]) for plane in range(3))
    grey = define((x, y), (red + green * 2 + blue) / 4)
    down, total = separably(grey, add, 4)
    ink = define((x, y), hl.select(grey[x, y] * 92 < total[x, y], hl.u8(255), hl.u8(0)))

    ink.split(y, y, yi, rows).parallel(y).vectorize(x, lanes)
    for stage in (grey, down):
        stage.store_at(ink, y).compute_at(ink, yi).vectorize(x, lanes)
    return ink


def bloom(photo, lanes, phases, small_apart):
    edged = repeat_edge(photo)
    bright = define((x, y), hl.max(edged[x, y, 0] + edged[x, y, 1] + edged[x, y, 2] - 1.5, 0))
    small = define((x, y), add(*(bright[x * 2, y * 2 + row] + bright[x * 2 + 1, y * 2 + row] for row in range(2))))
    down, soft = separably(small, add, 3)
    wide = define((x, y), soft[x / 2, y] + soft[(x + 1) / 2, y])
    lit = define((x, y, c), edged[x, y, c] + (wide[x, y / 2] + wide[x, (y + 1) / 2]) * (1 / 1024))

    lit.bound(c, 0, 3).split(y, y, yi, 120).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, lanes)
    if phases:
        wide.align_bounds(x, 2).split(x, x, xi, 2, hl.TailStrategy.RoundUp).unroll(xi)
    if small_apart:
        small.compute_root().parallel(y).vectorize(x, lanes)
    for stage in (small, down, soft, wide)[small_apart:]:
        stage.store_at(lit, y).compute_at(lit, yi).vectorize(x, lanes)
    return lit


def with_edges(build):
    return lambda photo, **settings: build(repeat_edge(photo), **settings)


BLUR_SCHEDULES = [
    dict(rows=120, lanes=16, placement="rows"),
    dict(rows=32, lanes=16, placement="rows"),
    dict(rows=32, lanes=32, placement="rows"),
    dict(rows=32, lanes=16, placement="vectors"),
    dict(rows=32, lanes=32, placement="inline"),
]
HARRIS_SCHEDULES = [
    dict(rows=120, lanes=8),
    dict(rows=32, lanes=8),
    dict(rows=64, lanes=16),
    dict(rows=64, lanes=8, fused=False),
]
UNSHARP_SCHEDULES = [
    dict(rows=120, lanes=8, inline_gain=True),
    dict(rows=32, lanes=8),
    dict(rows=120, lanes=16),
    dict(rows=64, lanes=8, inline_gain=True),
]

# For each row of the table, its builder and the schedules to try. The first is of the same kind as Polyloom's.
TWINS = {
    "blur": (blur, BLUR_SCHEDULES),
    "unsharp": (unsharp, UNSHARP_SCHEDULES),
    "harris": (harris, HARRIS_SCHEDULES),
    "blur-edges": (with_edges(blur), BLUR_SCHEDULES[:4]),
    "harris-edges": (with_edges(harris), HARRIS_SCHEDULES[:2]),
    "histogram-equalization": (histogram_equalization, [{}]),
    "bilateral-grid": (bilateral_grid, [{}]),
    "local-laplacian": (local_laplacian, [dict(stored_rows=True), dict(stored_rows=False)]),
    "resize": (resize, [{}]),
    "demosaic": (demosaic, [dict(rows=64, lanes=lanes, stored=stored) for lanes in (16, 32) for stored in (1, 2, 3)]),
    "non-local-means": (
        non_local_means,
        [dict(columns=columns, rows=rows, lanes=lanes) for columns, rows in ((64, 16), (128, 8), (640, 4)) for lanes in (8, 16)],
    ),
    "optical-flow": (
        optical_flow,
        [dict(rows=120, lanes=lanes, stored=stored) for stored in ("products", "slopes") for lanes in (8, 16)],
    ),
    "guided-filter": (guided_filter, [dict(rows=120, lanes=n, stored_edges=on) for n in (8, 16) for on in (0, 1)]),
    "canny": (canny, [dict(lanes=n, stored_tallest=on) for n in (16, 32) for on in (0, 1)]),
    "pull-push": (
        pull_push,
        [dict(lanes=n, phases=phases, stored_rows=rows) for n in (8, 16) for phases in (0, 1) for rows in (0, 1)],
    ),
    "top-hat": (top_hat, [dict(rows=rows, lanes=n) for rows in (64, 120) for n in (32, 64)]),
    "threshold": (threshold, [dict(rows=rows, lanes=n) for rows in (64, 120) for n in (16, 32, 64)]),
    "bloom": (
        bloom,
        [dict(lanes=n, phases=phases, small_apart=apart) for n in (8, 16) for phases in (0, 1) for apart in (0, 1)],
    ),
    "matrix-product": (matrix_product, [dict(columns=16, rows=4), dict(columns=16, rows=6), dict(columns=32, rows=3)]),
    "convolution": (convolution, [dict(channels=16, columns=4), dict(channels=32, columns=2), dict(channels=16, columns=6)]),
}
