// node check.ts FOLDER: has Tint, the WGSL compiler of Chrome, judge every file in the folder.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { create } from "webgpu";

// The null back end needs no driver.
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter())?.requestDevice();
if (!device) throw new Error("Dawn offers no device");

const complaints = async (code: string): Promise<string[]> => {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  await device.popErrorScope();
  return messages.map(({ lineNum, message }) => `${lineNum}: ${message}`);
};

const divergent = `@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {
  if lane == 0 { workgroupBarrier(); }
}`;
if ((await complaints(divergent)).length === 0) throw new Error("Tint passes a wrong shader");

const folder = process.argv[2];
const names = await readdir(folder);
let refused = 0;
for (const name of names) {
  const found = await complaints(await readFile(join(folder, name), "utf8"));
  for (const complaint of found) console.error(`${name}:${complaint}`);
  refused += Number(found.length > 0);
}
console.log(`${names.length - refused} of ${names.length} variants pass Tint`);
process.exit(refused === 0 && names.length > 0 ? 0 : 1);
