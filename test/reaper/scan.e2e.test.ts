import { expect, inject, it } from "vitest";
import { runKiki } from "../sandbox/kiki-process.ts";

it.for([
  [["--silent-after", "30"], {}, /^--silent-after: "30" is not a duration/],
  [["--company", "No such company"], {}, /^There is no company/],
  [[], { PAPERCLIP_API_KEY: "wrong" }, /PAPERCLIP_API_KEY: Paperclip refused/],
] as const)("kiki scan explains what is wrong with %j %j", async ([args, env, message]) => {
  const result = await runKiki(["scan", ...args], {
    env: { PAPERCLIP_URL: inject("paperclip").url, ...env },
  });
  expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});
