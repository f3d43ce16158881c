// Loaded into a night's Paperclip. Its driver has Postgres parse and plan each of a thousand queries a second
// anew, in two round trips. With this the driver keeps them prepared. The queries stay the same.
import { pathToFileURL } from "node:url";

const { Query } = await import(new URL("../../../postgres/src/query.js", pathToFileURL(process.argv[1])));
const { handle } = Query.prototype;

Query.prototype.handle = function handlePrepared() {
  if (!this.options.simple) this.options.prepare = true;
  return handle.call(this);
};

// With every connection in use, the driver sends a prepared query down a busy one. If that one waits for a
// lock of the sender's, neither ever ends.
process.env.DATABASE_POOL_MAX = "40";
