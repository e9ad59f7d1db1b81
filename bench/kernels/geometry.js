// Geometry kernels. Their C twins are in geometry.c.

import { uniform } from '../inputs.js';

function transformPoints(points, out, m) {
  for (let i = 0; i < points.length; i += 3) {
    const x = points[i],
      y = points[i + 1],
      z = points[i + 2];
    const w = m[3] * x + m[7] * y + m[11] * z + m[15];
    out[i] = (m[0] * x + m[4] * y + m[8] * z + m[12]) / w;
    out[i + 1] = (m[1] * x + m[5] * y + m[9] * z + m[13]) / w;
    out[i + 2] = (m[2] * x + m[6] * y + m[10] * z + m[14]) / w;
  }
}

function nBody(mass, position, velocity, dt) {
  const count = mass.length;
  for (let i = 0; i < count; i++) {
    let ax = 0;
    let ay = 0;
    let az = 0;
    for (let j = 0; j < count; j++) {
      if (j === i) continue;
      const dx = position[3 * j] - position[3 * i];
      const dy = position[3 * j + 1] - position[3 * i + 1];
      const dz = position[3 * j + 2] - position[3 * i + 2];
      const distanceSquared = dx * dx + dy * dy + dz * dz + 0.01;
      const pull = mass[j] / (distanceSquared * Math.sqrt(distanceSquared));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
  }
}

function boundingBox(coordinates, box) {
  var minX = Infinity;
  var minY = Infinity;
  var maxX = -Infinity;
  var maxY = -Infinity;
  for (var i = 0; i < coordinates.length; i += 2) {
    var x = coordinates[i];
    var y = coordinates[i + 1];
    if (x < minX) minX = x;
    if (y < minY) minY = y;
    if (x > maxX) maxX = x;
    if (y > maxY) maxY = y;
  }
  box[0] = minX;
  box[1] = minY;
  box[2] = maxX;
  box[3] = maxY;
}

export default [
  {
    fn: transformPoints,
    inputs: () => [uniform(Float32Array, 2.4e6, 0, 100), new Float32Array(2.4e6), uniform(Float32Array, 16, 0.1, 1)],
  },
  {
    fn: nBody,
    inputs: () => [uniform(Float64Array, 1500, 1, 2), uniform(Float64Array, 4500, -9, 9), new Float64Array(4500), 0.01],
  },
  { fn: boundingBox, inputs: () => [uniform(Float32Array, 5e6, -180, 180), new Float32Array(4)] },
];
