// What a drop holds, with folders opened: each a `path`, with its `file` or the reason why it is `skipped`.

export async function droppedFiles(transfer) {
  // The browser empties a drop once its event ends, so take everything before the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const taken = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = taken.map(({ entry, file }) => (entry?.isDirectory ? walk(entry) : { path: file.name, file }));
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  const path = entry.fullPath.slice(1);
  if (entry.name.startsWith(".")) return [{ path, skipped: "It is hidden." }];
  try {
    if (entry.isFile) return [{ path, file: await new Promise((done, fail) => entry.file(done, fail)) }];
    const [reader, found] = [entry.createReader(), []];
    for (;;) {
      const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
      if (!batch.length) return found.flat();
      for (const child of batch) found.push(await walk(child));
    }
  } catch {
    return [{ path, skipped: "The browser could not read it." }];
  }
}
