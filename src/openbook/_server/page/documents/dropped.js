// What a drop or a picker holds, with folders opened: each a `path`, with a way to `read` its file.
// The server says which of them count, by the rules of `add`.

export function chosenFiles(picker) {
  return [...picker.files].map((file) => ({ path: file.webkitRelativePath || file.name, read: async () => file }));
}

export async function droppedFiles(transfer) {
  // The browser empties a drop once its event ends, so take everything before the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const taken = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = taken.map(({ entry, file }) => (entry?.isDirectory ? walk(entry) : { path: file.name, read: async () => file }));
  return (await Promise.all(found)).flat();
}

async function walk(entry) {
  const path = entry.fullPath.slice(1);
  const unreadable = () => new Error("The browser could not read it.");
  if (entry.isFile) return [{ path, read: () => new Promise((done, fail) => entry.file(done, () => fail(unreadable()))) }];
  try {
    const [reader, found] = [entry.createReader(), []];
    for (;;) {
      const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
      if (!batch.length) return found.flat();
      for (const child of batch) found.push(await walk(child));
    }
  } catch {
    return [{ path, read: () => Promise.reject(unreadable()) }];
  }
}
