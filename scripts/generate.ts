import { readFileSync, writeFileSync } from "node:fs";
import { editorSchema, withSettingsTable } from "./settings-reference.ts";

writeFileSync("kiki.schema.json", editorSchema());
writeFileSync("docs/settings.md", withSettingsTable(readFileSync("docs/settings.md", "utf8")));
