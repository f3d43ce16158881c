import { readFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { packageFile } from "../../src/base/package-file.ts";
import { TESTED_RELEASES } from "../../src/paperclip/release.ts";
import { checkVersion } from "../../src/setup/doctor/check-paperclip.ts";
import { Report } from "../../src/setup/doctor/report.ts";

it.each([
  ["2026.831.1", /^ok/],
  ["2026.609.0", /^warn.*not tested/],
  ["2026.1005.0", /^warn.*newer than any/],
  ["0.3.1", /^warn.*no release/],
  ["2026.325.0", /^FAIL.*older than any/],
])("doctor judges Paperclip %s", async (version, finding) => {
  const print = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => print.mockRestore());
  const report = new Report();
  await report.check("Paperclip version", () => checkVersion(report, version));
  expect(print.mock.calls).toEqual([[expect.stringMatching(finding)]]);
});

it("calls tested just the releases in the manual's table", () => {
  const table = readFileSync(packageFile("docs/releases.md"), "utf8").match(/^\|.*/gm)?.join() ?? "";
  expect(table.match(/2026\.\d+\.\d+/g)?.toReversed()).toEqual(TESTED_RELEASES);
});
