// The server's offsets count code points. JavaScript's count UTF-16 units, of which an emoji takes two.

/** Maps each of `offsets`, in code points, to its index in `text`. One pass serves them all. */
export function indexesOf(text, offsets) {
  const indexes = new Map();
  let [points, index] = [0, 0];
  for (const offset of offsets.toSorted((a, b) => a - b)) {
    for (; points < offset && index < text.length; points++) index += text.codePointAt(index) > 0xffff ? 2 : 1;
    indexes.set(offset, index);
  }
  return indexes;
}
