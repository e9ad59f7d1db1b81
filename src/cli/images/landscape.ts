/** Paints the photo that stands in when the user gives none: a sunset behind mountains, mirrored in a lake. */
import type { Image } from './image.ts';

type Colour = readonly [red: number, green: number, blue: number];

const width = 2400;
const height = 1600;
const shore = 1040;
const sun = { x: 1560, y: 560, radius: 62 };

const zenith: Colour = [58, 84, 140];
const dusk: Colour = [246, 164, 118];
const sunlight: Colour = [255, 236, 190];
const haze: Colour = [176, 128, 142];
const forest: Colour = [26, 38, 56];
const water: Colour = [30, 52, 84];

/** The same value in [0, 1) for the same point. */
function hash(x: number, y: number): number {
  let bits = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  return ((bits ^ (bits >>> 13)) >>> 8) / 2 ** 24;
}

/** Smooth noise in [0, 1) along a line, with finer detail added at each octave. */
function noise(position: number, seed: number, octaves: number): number {
  let sum = 0;
  for (let octave = 0, weight = 0.5; octave < octaves; octave++, weight /= 2, position *= 2) {
    const cell = Math.floor(position);
    const [left, right] = [hash(cell, seed + octave), hash(cell + 1, seed + octave)];
    sum += weight * (left + (right - left) * (position - cell));
  }
  return sum;
}

/** Moves the pixel at byte `at` some of the way towards a colour. */
function tint(data: Uint8ClampedArray, at: number, colour: Colour, amount: number): void {
  for (let channel = 0; channel < 3; channel++) data[at + channel] += (colour[channel] - data[at + channel]) * amount;
}

function paintSky(data: Uint8ClampedArray): void {
  for (let y = 0, at = 0; y < shore; y++) {
    const warmth = Math.min(1, (y / (0.75 * shore)) ** 1.5);
    for (let x = 0; x < width; x++, at += 4) {
      const distance = Math.sqrt((x - sun.x) * (x - sun.x) + (y - sun.y) * (y - sun.y));
      const disc = Math.min(1, Math.max(0, (sun.radius - distance) / 3));
      tint(data, at, zenith, 1);
      tint(data, at, dusk, warmth);
      tint(data, at, sunlight, Math.max(disc, 0.85 / (1 + (distance * distance) / 40_000)));
    }
  }
}

/** `nearness` is 0 for the farthest ridge and 1 for the nearest. */
function paintRidge(data: Uint8ClampedArray, nearness: number): void {
  const shade = (channel: number) => haze[channel] + (forest[channel] - haze[channel]) * nearness;
  const rock: Colour = [shade(0), shade(1), shade(2)];
  const crests = Float64Array.from({ length: width }, (_, x) => {
    const relief = noise(x / (520 - 200 * nearness), 7 + Math.round(100 * nearness), 8);
    return 800 + 230 * nearness - (400 - 240 * nearness) * relief;
  });
  for (let y = Math.floor(Math.min(...crests)); y < shore; y++) {
    for (let x = 0; x < width; x++) {
      const depth = y - crests[x];
      if (depth <= 0) continue;
      tint(data, (y * width + x) * 4, rock, Math.min(1, depth));
      tint(data, (y * width + x) * 4, dusk, Math.min(0.3, depth / 1100) * (1 - nearness));
    }
  }
}

function paintLake(data: Uint8ClampedArray): void {
  for (let y = shore; y < height; y++) {
    const nearness = (y - shore) / (height - shore);
    const ripple = noise(8 * Math.sqrt(y - shore), 3, 3) - 0.44;
    const row = Math.max(0, Math.round(shore - 1 - (y - shore) * (1.25 + 0.1 * ripple)));
    for (let x = 0; x < width; x++) {
      const column = Math.min(width - 1, Math.max(0, Math.round(x + ripple * (14 + 120 * nearness))));
      const [from, to] = [(row * width + column) * 4, (y * width + x) * 4];
      for (let channel = 0; channel < 3; channel++) data[to + channel] = data[from + channel];
      tint(data, to, water, 0.2 + 0.3 * nearness + 0.12 * ripple);
    }
  }
}

export function landscape(): Image {
  const data = new Uint8ClampedArray(width * height * 4).fill(255);
  paintSky(data);
  for (const nearness of [0, 0.35, 0.7, 1]) paintRidge(data, nearness);
  paintLake(data);
  return { width, height, data };
}
