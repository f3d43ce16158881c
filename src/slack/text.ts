import { startWithoutSecrets, withoutSecrets } from "../base/secrets.ts";
import { oneLine, shorten, withoutControls } from "../base/text.ts";
import { formatUtc } from "../base/time.ts";

function escapeControls(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Text as it was before Slack or Kiki escaped it. */
export function unescaped(text: string): string {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** Kiki's own mrkdwn for a reader outside Slack: a link or a time becomes its label. */
export function withoutMrkdwn(mrkdwn: string): string {
  return unescaped(mrkdwn.replace(/<(?:[^<>|]*\|)?([^<>|]*)>/g, "$1"));
}

/** Cuts mrkdwn to size without leaving half an entity, link or mention at its end. */
export function fitMrkdwn(mrkdwn: string, most: number): string {
  if (mrkdwn.length <= most) return mrkdwn;
  const cut = shorten(mrkdwn, most).slice(0, -1);
  const opened = cut.lastIndexOf("<");
  return `${(opened > cut.lastIndexOf(">") ? cut.slice(0, opened) : cut).replace(/&\w{0,3}$/, "")}…`;
}

/** Outside text as Slack may show it, before it is escaped: at most `most` long, with no secret. */
export function showable(text: string, most: number): string {
  // Secrets are judged while the text still has its lines and quotes. Twice the length leaves room for hiding them.
  const read = 2 * most;
  return shorten(withoutControls(startWithoutSecrets(text, read)) + (text.length > read ? "…" : ""), most);
}

export function showableLine(text: string, most: number): string {
  return oneLine(withoutSecrets(text), most);
}

/** Outside text for mrkdwn, where it can neither ping nor link. At most `most` long once escaped. */
export function escaped(text: string, most = 2900): string {
  return fitMrkdwn(escapeControls(showable(text, most)), most);
}

/** Like `escaped`, on one line, so that it cannot pose as a line of Kiki's. For titles and names. */
export function inline(text: string, most = 200): string {
  return escaped(showableLine(text, most), most);
}

/** Outside text of several lines, each marked as quoted. */
export function quoted(text: string, most = 2900): string {
  const lines = escaped(text.trim(), most).split(/\r\n|[\n\r\u2028\u2029]/);
  return fitMrkdwn(lines.map((line) => `> ${line}`).join("\n"), most + 2);
}

export function link(url: string, label: string): string {
  return `<${escapeControls(url).replaceAll("|", "%7C")}|${inline(label)}>`;
}

export function mention(userId: string): string {
  return `<@${userId}>`;
}

/** Shown in each reader's own time zone. */
export function dateTime(at: Date): string {
  return `<!date^${Math.floor(at.getTime() / 1000)}^{date_short_pretty} {time}|${formatUtc(at)}>`;
}

/** Such as "2 minutes ago". Slack keeps it current, so the message needs no edit. */
export function ago(at: Date): string {
  return `<!date^${Math.floor(at.getTime() / 1000)}^{ago}|at ${formatUtc(at)}>`;
}

/** The lines of a list under its title, and how many are left out. An empty list has no lines. */
export function listed<T>(title: string, items: T[], lineOf: (item: T) => string, most = 200): string[] {
  if (items.length === 0) return [];
  const rest = items.length > most ? [`And ${(items.length - most).toLocaleString("en")} more.`] : [];
  return [`*${title}*`, ...items.slice(0, most).map((item) => `• ${lineOf(item)}`), ...rest];
}
