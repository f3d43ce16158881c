import { expect, it } from "vitest";
import { currentRelease, middleRelease, oldRelease } from "../sandbox/paperclip/install.ts";
import { playOn } from "./scenario.ts";

// The first run on a machine installs each release.
it.concurrent.for([
  [oldRelease, /questions.*keys that do not expire/],
  [middleRelease, /^$/],
  [currentRelease, /^$/],
] as const)(
  "passes doctor, a proposal, a stall, a question and a directive on %s",
  { timeout: 900_000 },
  async ([release, lacks]) => {
    expect(await playOn(release)).toEqual({ failures: {}, lacks: expect.stringMatching(lacks) });
  },
);
