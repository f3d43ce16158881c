import type { Habits } from "./habits.ts";
import { emoji, type Phrases, phrases, toolLinks } from "./phrases.ts";
import { Random } from "./random.ts";
import { firstDay, type Person, type Workspace } from "./workspace.ts";

export interface SlackRecord {
  ts: string;
  text: string;
  [field: string]: unknown;
}

/** Writes one channel's history. People follow a habit 85 to 95 times in a hundred. */
export class ChannelWriter {
  readonly records: SlackRecord[] = [];
  private readonly random: Random;
  private readonly fidelity: number;
  private readonly allWeight: number;

  constructor(
    private readonly workspace: Workspace,
    private readonly index: number,
  ) {
    this.random = new Random(workspace.seed * 1009 + index);
    this.fidelity = new Random(workspace.seed).between(0.85, 0.95);
    this.allWeight = workspace.members.reduce((sum, { weight }) => sum + weight, 0);
    const wanted = workspace.messages / workspace.channels;
    while (this.records.length < wanted) this.conversation();
    this.records.length = Math.ceil(wanted);
  }

  private follows<T>(habit: T | undefined): T | undefined {
    return this.random.chance(this.fidelity) ? habit : undefined;
  }

  private someone(besides?: Person): Person {
    let left = this.random.next() * this.allWeight;
    for (const person of this.workspace.members) {
      left -= person.weight;
      if (left <= 0 && person !== besides) return person;
    }
    return this.someone(besides);
  }

  private moment(
    habits: Habits,
    weekdays: number[] | undefined,
    dayRange = [0, this.workspace.days - 1],
  ): number {
    const [from = 0, to = 0] = dayRange;
    let day = this.random.whole(from, to);
    while (weekdays && !weekdays.includes(day % 7)) day = this.random.whole(from, Math.max(to, from + 6));
    const { start, end } = this.follows(habits.hours) ?? { start: 0, end: 24 };
    return firstDay + (day * 24 + this.random.between(start, end) - this.workspace.offsetHours) * 3600;
  }

  private text({ habits }: Person, opening: (language: Phrases) => string, isPost: boolean): string {
    const { random } = this;
    const language = phrases[this.follows(habits.language) ?? random.pick(Object.keys(phrases))] as Phrases;
    const style = this.follows(habits.style);
    const about = (term: string): string => random.pick(language.about).replace("%", term);
    const topic = isPost ? habits.topics?.[this.index] : undefined;
    const parts = [opening(language)];
    if (topic && random.chance(0.6)) parts.push(about(random.pick(topic)));
    else if (habits.glossary && random.chance(0.07 * habits.glossary.length))
      parts.push(about(random.pick(habits.glossary)));
    else if (random.chance(0.06)) parts.push(about(random.pick(this.workspace.members).name));
    const sentences = style === "short" ? 1 : style === "long" ? random.whole(7, 10) : random.whole(1, 4);
    while (parts.filter(Boolean).length < sentences) parts.push(random.pick(language.chat));
    const tool = habits.tools && random.chance(0.05 * habits.tools.length) && random.pick(habits.tools);
    if (tool) parts.push(`<${toolLinks[tool] ?? "https://trello.com/c/"}${random.whole(1, 999)}>`);
    else if (random.chance(0.03)) parts.push(`<https://site${random.whole(1, 40)}.example/news|a link>`);
    if (random.chance(style === "emoji" ? 0.7 : 0.08)) parts.push(`:${random.pick(emoji)}:`);
    return parts.filter(Boolean).join(" ");
  }

  private say(
    person: Person,
    at: number,
    opening: (language: Phrases) => string,
    parent?: SlackRecord,
  ): SlackRecord {
    const thread = parent && { thread_ts: parent.ts, parent_user_id: parent.user };
    const record = {
      type: "message",
      user: person.id,
      ts: at.toFixed(6),
      text: this.text(person, opening, !parent),
      ...thread,
    };
    this.records.push(record);
    if (this.random.chance(0.15)) this.react(record, person, () => this.random.pick(emoji));
    return record;
  }

  private react(record: SlackRecord, author: Person, choose: (reactor: Person) => string): void {
    const reactor = this.someone(author);
    record.reactions = [{ name: choose(reactor), users: [reactor.id], count: 1 }];
  }

  private conversation(): void {
    const { random } = this;
    const author = this.someone();
    const { habits } = author;
    const kind = random.next();
    const workdays = random.chance(0.97) ? habits.days : undefined;
    const at = this.moment(habits, kind < 0.1 ? (this.follows(habits.releaseDays) ?? workdays) : workdays);
    let post: SlackRecord;
    if (kind < 0.1) post = this.say(author, at, ({ release }) => random.pick(release));
    else if (kind < 0.25) {
      post = this.say(author, at, ({ request }) => request);
      this.react(post, author, (reactor) => this.follows(reactor.habits.approval) ?? random.pick(emoji));
    } else if (kind < 0.45) post = this.say(author, at, ({ question }) => random.pick(question));
    else if (kind < 0.47 && habits.rules?.length)
      post = this.say(author, at, () => random.pick(habits.rules ?? []));
    else if (kind > 0.96) {
      const noise = random.pick([
        { subtype: "channel_join", user: author.id },
        { bot_id: "B1", subtype: "bot_message" },
      ]);
      this.records.push({
        type: "message",
        ts: at.toFixed(6),
        text: "Deployed build 7 to production.",
        ...noise,
      });
      return;
    } else post = this.say(author, at, () => "");
    this.answer(post, author, /[?？]/.test(post.text));
  }

  private answer(post: SlackRecord, author: Person, isQuestion: boolean): void {
    const { random } = this;
    const { habits } = this.workspace;
    const posted = Number(post.ts);
    if (habits.threads === "in_channel") {
      if (isQuestion && this.follows(true))
        this.say(this.someone(author), posted + random.logNormal(120, 0.7), () => "");
      return;
    }
    const replies = habits.threads
      ? Number(random.chance(0.7)) * random.whole(1, 4)
      : Number(random.chance(0.2)) * random.whole(1, 2);
    if (replies === 0) return;
    const usual = this.follows(habits.responseMinutes);
    const today = Math.floor((posted - firstDay) / 86_400);
    const someDay = this.moment(habits, habits.days, [today, today + 4]);
    let at = usual
      ? posted + random.logNormal(usual * 60, 0.7)
      : Math.max(someDay, posted + random.between(60, 3600));
    for (let reply = 0; reply < replies; reply++) {
      const { ts } = this.say(reply % 2 ? author : this.someone(author), at, () => "", post);
      Object.assign(post, { thread_ts: post.ts, reply_count: reply + 1, latest_reply: ts });
      at += random.logNormal(180, 0.8);
    }
  }
}
