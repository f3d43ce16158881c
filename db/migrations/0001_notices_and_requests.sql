CREATE TABLE "kiki"."board_entries" (
	"company_id" text NOT NULL,
	"issue_id" text NOT NULL,
	"position" bigint NOT NULL,
	"issue" json,
	"unreadable" json,
	"left_at" timestamp (3) with time zone,
	CONSTRAINT "board_entries_company_id_issue_id_pk" PRIMARY KEY("company_id","issue_id")
);
--> statement-breakpoint
CREATE INDEX "board_entries_position" ON "kiki"."board_entries" USING btree ("company_id","position");--> statement-breakpoint
CREATE INDEX "board_entries_left" ON "kiki"."board_entries" USING btree ("company_id","left_at");
--> statement-breakpoint
-- The one poll goes on from the earlier of the reaper's and the proposals' cursors.
INSERT INTO "kiki"."company_state" ("company_id", "name", "stored")
SELECT "company_id", 'board', json_build_object('value', json_build_object('cursor', json_build_object('since', min("since"))))
FROM (
	SELECT "company_id", CASE WHEN "since" ~ '^[0-9]+$' THEN to_timestamp("since"::numeric / 1000) ELSE "since"::timestamptz END AS "since"
	FROM (
		SELECT "company_id", coalesce("stored" #>> '{value,since}', "stored" #>> '{value,cursor,since}') AS "since"
		FROM "kiki"."company_state" WHERE "name" IN ('reaper-cursor', 'proposals.poll')
	) AS "stored_cursors"
) AS "cursors"
WHERE "since" IS NOT NULL
GROUP BY "company_id";
--> statement-breakpoint
CREATE TABLE "kiki"."requests" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"kind" text NOT NULL,
	"version" text NOT NULL,
	"issue_id" text,
	"identifier" text,
	"asked_at" timestamp (3) with time zone NOT NULL,
	"request" json,
	"answer" json,
	"settled_at" timestamp (3) with time zone,
	"verb" text,
	"outcome" text,
	"ended_at" timestamp (3) with time zone
);
--> statement-breakpoint
CREATE UNIQUE INDEX "requests_open" ON "kiki"."requests" USING btree ("company_id","key") WHERE "kiki"."requests"."ended_at" is null;--> statement-breakpoint
CREATE INDEX "requests_key" ON "kiki"."requests" USING btree ("company_id","key");--> statement-breakpoint
CREATE INDEX "requests_settled" ON "kiki"."requests" USING btree ("company_id","settled_at");
--> statement-breakpoint
-- The reaper's outage becomes the board's: one that is over as time not observed, one that lasts as a failure.
INSERT INTO "kiki"."company_state" AS "board" ("company_id", "name", "stored")
SELECT "company_id", 'board', json_build_object('value', CASE
	WHEN "stored" #>> '{value,to}' IS NULL
	THEN json_build_object('failure', json_build_object('since', "stored" #> '{value,from}', 'reason', 'no answer'))
	ELSE json_build_object('unobserved', json_build_array("stored" -> 'value'))
END)
FROM "kiki"."company_state" WHERE "name" = 'reaper-outage'
ON CONFLICT ("company_id", "name") DO UPDATE
SET "stored" = json_build_object('value', ("board"."stored" -> 'value')::jsonb || ("excluded"."stored" -> 'value')::jsonb);
--> statement-breakpoint
DELETE FROM "kiki"."company_state" WHERE "name" = 'reaper-outage';
--> statement-breakpoint
CREATE TABLE "kiki"."presses" (
	"company_id" text NOT NULL,
	"id" text NOT NULL,
	"press" json NOT NULL,
	"saved_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "presses_company_id_id_pk" PRIMARY KEY("company_id","id")
);
--> statement-breakpoint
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
--> statement-breakpoint
ALTER TABLE "kiki"."directive_deliveries" ADD COLUMN "failures" integer DEFAULT 0 NOT NULL;
--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "may_land_until" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "trouble" text;--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "trouble_since" timestamp (3) with time zone;--> statement-breakpoint
CREATE INDEX "messages_trouble" ON "kiki"."messages" USING btree ("company_id") WHERE "kiki"."messages"."trouble" is not null;
--> statement-breakpoint
UPDATE "kiki"."messages" SET "may_land_until" = coalesce("missed_at", "attempted_at") + interval '18 seconds' WHERE "attempted_at" IS NOT NULL OR ("missed_at" IS NOT NULL AND "ts" IS NOT NULL);
--> statement-breakpoint
ALTER TABLE "kiki"."reviews" ADD COLUMN "write" json DEFAULT '{"failures":0}'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "filing_run_id" text;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "undone_by" text;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "skip_allowed_by" text;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "self_assigned" text;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "work_began" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "result_due" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "questions" json DEFAULT '[]'::json NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."proposals" ADD COLUMN "refiles" json;
--> statement-breakpoint
-- A try's time becomes a pending write: it may land for the 15 s of its time-out and 8 s more.
UPDATE "kiki"."proposals" SET "intent" = (
	("intent"::jsonb - 'attemptedAt')
	|| jsonb_build_object('kind', replace("intent" ->> 'kind', 'undo', 'restore'))
	|| jsonb_build_object('write', jsonb_strip_nulls(jsonb_build_object('failures', 0, 'mayLandUntil', ("intent" ->> 'attemptedAt')::numeric + 23000)))
)::json WHERE "intent" IS NOT NULL;
--> statement-breakpoint
UPDATE "kiki"."reviews" SET "write" = json_build_object('failures', 0, 'mayLandUntil', round(extract(epoch FROM "attempted_at") * 1000) + 23000)
WHERE "attempted_at" IS NOT NULL AND "issue_id" IS NULL;
--> statement-breakpoint
-- Unfinished proposals are read again, so that their cards get the whole text and the new buttons.
UPDATE "kiki"."proposals" SET "seen_updated_at" = to_timestamp(0), "read_at" = to_timestamp(0)
WHERE "seen_updated_at" IS NOT NULL AND "status" NOT IN ('done', 'cancelled');
--> statement-breakpoint
ALTER TABLE "kiki"."reviews" DROP COLUMN "attempted_at";
--> statement-breakpoint
ALTER TABLE "kiki"."absences" ADD COLUMN "user_name" text NOT NULL;
--> statement-breakpoint
ALTER TABLE "kiki"."messages" DROP COLUMN "attempted_at";--> statement-breakpoint
ALTER TABLE "kiki"."messages" DROP COLUMN "missed_at";
--> statement-breakpoint
CREATE TABLE "kiki"."orders" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"issue_id" text NOT NULL,
	"kind" text NOT NULL,
	"by" text,
	"note" text,
	"to_agent_id" text,
	"from_agent_id" text,
	"at" timestamp (3) with time zone NOT NULL,
	"outcome" json,
	CONSTRAINT "orders_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
ALTER TABLE "kiki"."watches" ALTER COLUMN "updated_at" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."attempts" ADD COLUMN "former_status" text;--> statement-breakpoint
ALTER TABLE "kiki"."attempts" ADD COLUMN "wakes_after" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "kiki"."attempts" ADD COLUMN "order_key" text;--> statement-breakpoint
ALTER TABLE "kiki"."stalls" ADD COLUMN "identifier" text;--> statement-breakpoint
ALTER TABLE "kiki"."stalls" ADD COLUMN "remedy" text;--> statement-breakpoint
ALTER TABLE "kiki"."stalls" ADD COLUMN "incident" text;--> statement-breakpoint
ALTER TABLE "kiki"."watches" ADD COLUMN "rank" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "kiki"."watches" ADD COLUMN "retry_after" text;--> statement-breakpoint
ALTER TABLE "kiki"."watches" ADD COLUMN "reading" json;--> statement-breakpoint
CREATE INDEX "orders_open" ON "kiki"."orders" USING btree ("company_id") WHERE "kiki"."orders"."outcome" is null;
--> statement-breakpoint
UPDATE "kiki"."watches" SET "rank" = CASE WHEN "cause" IS NULL AND "waits_on" IS NULL THEN 2 ELSE 0 END, "due_at" = CASE WHEN "finding" IS NULL THEN "due_at" ELSE "updated_at" END;
--> statement-breakpoint
UPDATE "kiki"."stalls" s SET "identifier" = w."identifier" FROM "kiki"."watches" w WHERE w."company_id" = s."company_id" AND w."issue_id" = s."issue_id";
--> statement-breakpoint
UPDATE "kiki"."stalls" s SET "incident" = a."incident" FROM "kiki"."alerts" a WHERE a."company_id" = s."company_id" AND a."issue_id" = s."issue_id" AND a."closed_at" IS NULL AND s."ended_at" IS NULL;
--> statement-breakpoint
DROP TABLE "kiki"."alerts" CASCADE;--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "updated_at";--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "waits_on";--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "finding";
--> statement-breakpoint
DELETE FROM "kiki"."company_state" WHERE "name" IN ('reaper-cursor', 'reaper-outage', 'reaper-unreadable');
