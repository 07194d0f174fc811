// @ts-check
// Reads WGSL sources, each as a line of JSON, and answers each with Tint's messages. Its argument is the folder of
// npm's `webgpu`.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

/** @typedef {{ severity: string, line: number, column: number, text: string }} Message */

/** SPIR-V may do what these forbid, so they say nothing of a translator. */
const UNIFORMITY_RULES = ["derivative_uniformity", "subgroup_uniformity"];

/** @type {{ create: (options: string[]) => GPU }} */
const { create } = await import(pathToFileURL(join(process.argv[1], "index.js")).href);
// "Unsafe" is Dawn's word for the features that it has not shipped yet.
const gpu = create(["backend=null", "enable-dawn-features=allow_unsafe_apis"]);
// Dawn is shut down once this is collected.
Object.assign(globalThis, { gpu });
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("Dawn has no null adapter");

/** @type {Record<string, number>} */
const requiredLimits = {};
for (const name in adapter.limits) {
  const limit = Reflect.get(adapter.limits, name);
  if (typeof limit === "number") requiredLimits[name] = limit;
}
const requiredFeatures = /** @type {GPUFeatureName[]} */ ([...adapter.features]);
const device = await adapter.requestDevice({ requiredFeatures, requiredLimits });
// A lost device objects to nothing.
device.lost.then((loss) => {
  console.error(`Dawn lost its device: ${loss.message}`);
  process.exit(1);
});

/**
 * @param {string} source
 * @returns {Promise<Message[]>}
 */
async function check(source) {
  // A second directive for a rule would be an error of our making.
  const unset = UNIFORMITY_RULES.filter((rule) => !new RegExp(`(?<!@)diagnostic\\s*\\(\\s*\\w+\\s*,\\s*${rule}`).test(source));
  // On the first line, so that the numbers of lines stay.
  const prefix = unset.map((rule) => `diagnostic(off, ${rule}); `).join("");
  // What Dawn objects to beyond Tint's messages is a limit of the device.
  device.pushErrorScope("validation");
  const info = device.createShaderModule({ code: prefix + source }).getCompilationInfo();
  const [{ messages }] = await Promise.all([info, device.popErrorScope()]);
  return messages.map(({ type, lineNum, linePos, message }) => ({
    severity: type === "info" ? "note" : type,
    line: lineNum,
    column: lineNum === 1 ? Math.max(1, linePos - prefix.length) : linePos,
    text: message,
  }));
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(`\nmessages: ${JSON.stringify(await check(JSON.parse(line)))}`);
}
process.exit(0);
