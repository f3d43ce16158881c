import { recordAudit } from "../../../db/audit.ts";
import { saveRule } from "../../../db/directives/rules.ts";
import { UserError } from "../../base/errors.ts";
import type { CompanyContext } from "../../context.ts";
import { withoutMarkup } from "../../signals/markup.ts";
import { ruleKey } from "../../signals/rules/ranking.ts";
import type { FieldErrors, Press, Reply, ShortcutUse } from "../../slack/controls.ts";
import { withTyped } from "../../slack/give-back.ts";
import { rulesFit } from "../compose.ts";
import { changeProfile, recoverOnce } from "../profile/versions.ts";
import { audienceName, roleSchema } from "../roles.ts";
import { decisionLine, ruleFormView, type SeenRule, showCard } from "./card.ts";
import {
  cleanWording,
  findRule,
  HIDDEN_TEXT,
  isPrivate,
  listRules,
  longestWording,
  maySee,
  type Rule,
} from "./rule.ts";

type Presser = Pick<Press<unknown>, "ctx" | "userId">;

async function ruleFor({ ctx, userId }: Presser, key: string): Promise<Rule> {
  await recoverOnce(ctx);
  const rule = await findRule(ctx, key);
  if (!rule) throw new UserError("Kiki no longer knows that rule, so nothing was changed.");
  if (await maySee(ctx, rule, userId)) return rule;
  throw new UserError("That rule is from a private channel. Only approvers who are in it can decide on it.");
}

function changesOf(before: Rule | undefined, after: Rule): string[] {
  const text = isPrivate(after) ? HIDDEN_TEXT : `“${after.text}”`;
  const wasAdopted = before?.status === "adopted";
  if (after.status !== "adopted") return wasAdopted ? [`Rule removed: ${text}`] : [];
  return [`${wasAdopted ? "Rule edited" : "New rule"}, for ${audienceName(after.role)}: ${text}`];
}

async function checkRoom(tx: CompanyContext, rule: Rule): Promise<void> {
  const others = (await listRules(tx, "adopted")).filter(({ key }) => key !== rule.key);
  if (rulesFit([...others, rule])) return;
  throw new UserError(
    "An agent's directives have no room for this rule, so nothing was changed. Shorten it, give it to one role, or remove another rule in /kiki profile.",
  );
}

/** Saves `next` unless someone has decided since the person saw the rule: the first decision stands. */
async function decide(
  { ctx, userId }: Presser,
  seen: Rule["decided"],
  next: Rule,
): Promise<string | undefined> {
  let tooLate: string | undefined;
  await changeProfile(ctx, userId, async (profile, tx) => {
    const current = await findRule(tx, next.key);
    if (current?.decided && current.decided.at !== seen?.at) {
      tooLate = `That was decided already, so nothing was changed. ${decisionLine(current)}`;
      return { profile, changes: [] };
    }
    const rule = { ...next, decided: { by: userId, at: ctx.now().toISOString() } };
    if (rule.status === "adopted") await checkRoom(tx, rule);
    await saveRule(tx, rule);
    await showCard(tx, rule);
    await recordAudit(tx, {
      actor: userId,
      action: `rule.${rule.status}`,
      detail: isPrivate(rule) ? HIDDEN_TEXT : rule.text,
    });
    return { profile, changes: changesOf(current, rule) };
  });
  return tooLate;
}

/** For all agents, or for the role that was chosen. */
export async function adopt(press: Press<string>): Promise<string | undefined> {
  const role = roleSchema.optional().parse(press.choice);
  return decide(press, undefined, { ...(await ruleFor(press, press.value)), status: "adopted", role });
}

export async function dismiss(press: Press<string>): Promise<string | undefined> {
  return decide(press, undefined, { ...(await ruleFor(press, press.value)), status: "dismissed" });
}

export async function openRuleForm(press: Press<string | null>): Promise<string | undefined> {
  const rule = press.value === null ? undefined : await ruleFor(press, press.value);
  if (rule?.status === "dismissed") return decisionLine(rule);
  await press.openForm(ruleFormView(press.ctx.company.id, rule));
  return undefined;
}

export async function editOrRemove(press: Press<string>): Promise<string | undefined> {
  if (press.choice === "edit") return openRuleForm(press);
  const rule = await ruleFor(press, press.value);
  if (rule.status === "dismissed") return decisionLine(rule);
  return (
    (await decide(press, rule.decided, { ...rule, status: "dismissed" })) ??
    "The rule is removed from the profile."
  );
}

/** “Make this a rule”, on any message. */
export async function draftRule({ ctx, message, openForm }: ShortcutUse): Promise<undefined> {
  await openForm(ruleFormView(ctx.company.id, undefined, cleanWording(withoutMarkup(message.text))));
  return undefined;
}

function wordingProblem(text: string, rule: Rule | undefined): string | undefined {
  if (!text) return "A rule needs some words.";
  const longest = longestWording(rule);
  return text.length > longest ? `Shorten it to ${longest} characters. It has ${text.length}.` : undefined;
}

/** What keeps the form open. */
export async function checkRuleForm({
  ctx,
  value: seen,
  answers,
}: Press<SeenRule>): Promise<FieldErrors | undefined> {
  const problem = wordingProblem(
    cleanWording(answers.text ?? ""),
    seen ? await findRule(ctx, seen.key) : undefined,
  );
  return problem ? { text: problem } : undefined;
}

export async function saveRuleForm(press: Press<SeenRule>): Promise<Reply | undefined> {
  const { ctx, value: seen, answers } = press;
  const text = cleanWording(answers.text ?? "");
  const edited = seen ? await ruleFor(press, seen.key) : undefined;
  const problem = wordingProblem(text, edited);
  if (problem) throw new UserError(`${problem} Nothing was saved.`);
  const wording = { text, role: roleSchema.safeParse(answers.role).data, status: "adopted" } as const;
  const key = edited?.key ?? ruleKey(text);
  const earlier = edited ? undefined : await findRule(ctx, key);
  // A person may bring back what was dismissed; Kiki never does.
  const decided = earlier?.status === "dismissed" ? earlier.decided : seen?.decided;
  const tooLate = await decide(press, decided, { ...edited, key, ...wording });
  if (tooLate) return withTyped(tooLate, text);
  return edited
    ? undefined
    : `The rule is saved, for ${audienceName(wording.role)}. \`/kiki profile\` lists it.`;
}
