import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { SECOND } from "../../base/time.ts";
import { parseEnvironment, type Variables } from "../../config/environment.ts";
import { Paperclip } from "../../paperclip/client.ts";
import { hasStatus, PaperclipError } from "../../paperclip/error.ts";
import {
  challengeStatus,
  createChallenge,
  createLastingKey,
  type KeyAccess,
  keyExpiry,
  readAccess,
  revokeOwnKey,
} from "../../paperclip/keys.ts";
import { isInternal, reachPaperclip } from "../requirements.ts";
import { askText, canAsk, done, say, showLink, untilAccepted, warn } from "./dialogue.ts";

export interface Session {
  paperclip: Paperclip;
  access: KeyAccess;
  key?: string;
  /** The key will lapse, so Kiki needs another. */
  lapses: boolean;
  /** The key was granted to this set-up, and is no one else's. */
  isOurs: boolean;
  /** How Kiki and people reach this Paperclip, as variables. */
  addresses: Variables;
}

export async function connectToPaperclip(
  flags: { paperclipUrl?: string; publicUrl?: string },
  known: Variables,
  log: Log,
): Promise<Session> {
  const usual = parseEnvironment({}).PAPERCLIP_URL;
  const { PAPERCLIP_HEADERS } = parseEnvironment({ PAPERCLIP_HEADERS: known.PAPERCLIP_HEADERS });
  // One server's key and headers are not shown to another.
  const isKnownServer = (url: string): boolean =>
    URL.parse(known.PAPERCLIP_URL ?? url)?.origin === new URL(url).origin;
  const clientFor = (url: string, apiKey?: string): Paperclip =>
    new Paperclip({ url, apiKey, headers: isKnownServer(url) ? PAPERCLIP_HEADERS : undefined, log });

  const anonymous = await untilAccepted(
    flags.paperclipUrl ?? known.PAPERCLIP_URL ?? (canAsk() ? undefined : usual),
    (last) =>
      askText("The address at which this machine reaches Paperclip", last ?? usual, "--paperclip-url"),
    async (PAPERCLIP_URL) => {
      const paperclip = clientFor(parseEnvironment({ PAPERCLIP_URL }).PAPERCLIP_URL);
      await reachPaperclip(paperclip);
      return paperclip;
    },
  );
  const publicUrl = await choosePublicUrl(anonymous.url, flags.publicUrl ?? known.PAPERCLIP_PUBLIC_URL);
  const addresses = {
    PAPERCLIP_URL: anonymous.url,
    PAPERCLIP_PUBLIC_URL: publicUrl,
    PAPERCLIP_HEADERS: isKnownServer(anonymous.url) ? known.PAPERCLIP_HEADERS : undefined,
  };

  async function sessionWith(key: string | undefined, isOurs = false): Promise<Session | undefined> {
    const paperclip = clientFor(anonymous.url, key);
    const access = await readAccess(paperclip);
    return (
      access && {
        paperclip,
        access,
        key,
        isOurs,
        addresses,
        lapses: (await keyExpiry(paperclip, access)) !== "never",
      }
    );
  }

  const key = isKnownServer(anonymous.url) ? known.PAPERCLIP_API_KEY : undefined;
  let session = key ? await sessionWith(key) : undefined;
  if (key && !session) warn("Paperclip refuses PAPERCLIP_API_KEY: it is wrong, expired or an agent's.");
  session ??= await sessionWith(undefined);
  session ??= await sessionWith(await signIn(anonymous, publicUrl), true);
  if (!session)
    throw new UserError('Paperclip refuses the key that it has just granted. Run "kiki init" again.');
  done(
    session.key
      ? `Signed in to ${anonymous.url} as ${session.access.user?.name ?? "a board member"}`
      : `Paperclip at ${anonymous.url} needs no key`,
  );
  return session;
}

/** The address for links, where Kiki's own leads nowhere from a phone. */
async function choosePublicUrl(url: string, given: string | undefined): Promise<string | undefined> {
  const publicUrl = await untilAccepted(
    given ?? (isInternal(url) && canAsk() ? undefined : ""),
    (last = "") =>
      askText(
        "The address at which your phone opens Paperclip, for links in Slack. Leave it empty if there is none.",
        last,
        "--public-url",
      ),
    async (typed) => parseEnvironment({ PAPERCLIP_PUBLIC_URL: typed || undefined }).PAPERCLIP_PUBLIC_URL,
  );
  if (isInternal(publicUrl ?? url))
    say("Links will open only where Kiki runs. --public-url, or PAPERCLIP_PUBLIC_URL, changes that.");
  return publicUrl;
}

async function signIn(paperclip: Paperclip, publicUrl = paperclip.url): Promise<string> {
  const challenge = await createChallenge(paperclip);
  say(
    "Open this link as an admin of the company, and approve. Kiki will write to Paperclip under that name.",
  );
  showLink(`${publicUrl}${challenge.approvalPath}`);
  for (;;) {
    await sleep(SECOND);
    const status = await challengeStatus(paperclip, challenge).catch((error) => {
      if (error instanceof PaperclipError && error.outcome !== "refused") return "pending";
      throw error;
    });
    if (status === "approved") return challenge.boardApiToken;
    if (status !== "pending") {
      throw new UserError(
        `The sign-in ${status === "expired" ? "expired" : "was cancelled"}. Nothing was written.`,
      );
    }
  }
}

/** The key for `.env`. It is made last, so that a set-up that is given up leaves no lasting key behind. */
export async function lastingKey({ paperclip, key, lapses }: Session): Promise<string | undefined> {
  if (!lapses) return key;
  try {
    const lasting = await createLastingKey(paperclip);
    done('Made the board key "Kiki", which does not expire');
    return lasting;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    warn("This release of Paperclip has no lasting keys. Upgrade it, or sign in again every 30 days.");
    return key;
  }
}

/** Gives back the key from the sign-in, unless Kiki goes on using it. */
export async function signOut(
  { paperclip, key, isOurs }: Session,
  savedKey: string | undefined,
): Promise<void> {
  if (!isOurs || key === savedKey) return;
  await revokeOwnKey(paperclip).catch(() =>
    warn("The key from the sign-in was not revoked. It lapses in 30 days."),
  );
}
