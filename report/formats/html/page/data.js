// Unpacks the parts that the command wrote into the page; see ../parts.h.

import { byId } from "dom.js";

export function readPart(number) {
  const packed = atob(byId(`part-${number}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}
