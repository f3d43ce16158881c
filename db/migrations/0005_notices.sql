CREATE TABLE "kiki"."absences" (
	"company_id" text NOT NULL,
	"user_id" text NOT NULL,
	"stand_in_id" text NOT NULL,
	"until" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "absences_company_id_user_id_pk" PRIMARY KEY("company_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "kiki"."notice_copies" (
	"company_id" text NOT NULL,
	"group_key" text NOT NULL,
	"user_id" text NOT NULL,
	"message_key" text NOT NULL,
	"listed" boolean DEFAULT false NOT NULL,
	"sent_at" timestamp (3) with time zone,
	"told_at" timestamp (3) with time zone NOT NULL,
	"shown_at" timestamp (3) with time zone,
	"told_news" text[],
	"reminded_at" timestamp (3) with time zone,
	CONSTRAINT "notice_copies_company_id_group_key_user_id_pk" PRIMARY KEY("company_id","group_key","user_id")
);
--> statement-breakpoint
CREATE TABLE "kiki"."notices" (
	"company_id" text NOT NULL,
	"group_key" text NOT NULL,
	"key" text NOT NULL,
	"former_key" text,
	"kind" text NOT NULL,
	"priority" text NOT NULL,
	"issue_ids" text[] NOT NULL,
	"since" timestamp (3) with time zone NOT NULL,
	"content" json NOT NULL,
	"raised_hash" text,
	"raised_at" timestamp (3) with time zone NOT NULL,
	"addressee_left" boolean DEFAULT false NOT NULL,
	"taken_by" text,
	"taken_at" timestamp (3) with time zone,
	"ended_at" timestamp (3) with time zone,
	"outcome" text,
	"changes" integer DEFAULT 1 NOT NULL,
	CONSTRAINT "notices_company_id_group_key_pk" PRIMARY KEY("company_id","group_key")
);
--> statement-breakpoint
CREATE INDEX "notice_copies_sent" ON "kiki"."notice_copies" USING btree ("company_id","sent_at");--> statement-breakpoint
CREATE UNIQUE INDEX "notices_standing" ON "kiki"."notices" USING btree ("company_id","key") WHERE "kiki"."notices"."ended_at" is null;--> statement-breakpoint
CREATE INDEX "notices_changed" ON "kiki"."notices" USING btree ("company_id") WHERE "kiki"."notices"."changes" > 0;
--> statement-breakpoint
-- Each DM of format 1 that still needs a person becomes a notice, for its flow to continue or resolve.
INSERT INTO "kiki"."notices" ("company_id", "group_key", "key", "kind", "priority", "issue_ids", "since", "content", "raised_at")
SELECT DISTINCT ON (m."company_id", m."group_key")
	m."company_id", m."group_key", m."group_key",
	CASE WHEN m."group_key" LIKE 'stall:%' THEN 'stall' WHEN m."group_key" LIKE 'skipped:%' THEN 'request' ELSE 'trouble' END,
	'medium',
	CASE WHEN m."group_key" LIKE 'skipped:%' THEN ARRAY[split_part(m."group_key", ':', 2)]
		ELSE ARRAY(SELECT a."issue_id" FROM "kiki"."alerts" a WHERE a."company_id" = m."company_id" AND a."incident" = m."group_key" AND a."closed_at" IS NULL ORDER BY a."id") END,
	m."created_at",
	json_build_object('audience', 'leads', 'headline', replace(split_part(m."content" ->> 'text', chr(10), 1), '*', ''), 'blocks', '[]'::json, 'buttons', '[]'::json, 'news', '[]'::json),
	m."created_at"
FROM "kiki"."messages" m
WHERE (m."group_key" LIKE 'stall:%' AND m."content" -> 'payload' ->> 'open' = 'true')
	OR (m."group_key" LIKE 'paperclip-down:%' AND m."content" ->> 'text' LIKE '*Paperclip is down%')
	OR (m."group_key" LIKE 'unreadable:%' AND m."content" ->> 'text' LIKE '*Kiki keeps failing%')
	OR m."group_key" IN (SELECT s."stored" ->> 'value' FROM "kiki"."company_state" s WHERE s."company_id" = m."company_id" AND s."name" = 'key-notice')
	OR (m."group_key" LIKE 'instructions:%' AND m."content" -> 'payload' ->> 'closed' IS NULL)
	OR (m."group_key" LIKE 'skipped:%' AND (m."content" ->> 'blocks' LIKE '%"action_id"%' OR m."content" ->> 'text' LIKE '%Kiki is doing so.'))
	OR (m."group_key" LIKE 'review-refused:%' AND m."created_at" > now() - interval '7 days')
ORDER BY m."company_id", m."group_key", m."created_at";
--> statement-breakpoint
-- Reminders count from the upgrade, so that none follows an old one at once.
INSERT INTO "kiki"."notice_copies" ("company_id", "group_key", "user_id", "message_key", "sent_at", "told_at", "shown_at", "reminded_at")
SELECT m."company_id", m."group_key", coalesce(m."user_id", 'channel'), m."key", m."created_at", m."created_at",
	CASE WHEN m."ts" IS NOT NULL THEN m."created_at" END, now()
FROM "kiki"."messages" m JOIN "kiki"."notices" n ON n."company_id" = m."company_id" AND n."group_key" = m."group_key"
ON CONFLICT DO NOTHING;
