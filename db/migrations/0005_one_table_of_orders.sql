ALTER TABLE "kiki"."orders" RENAME TO "former_orders";--> statement-breakpoint
ALTER TABLE "kiki"."former_orders" DROP CONSTRAINT "orders_company_id_key_pk";--> statement-breakpoint
ALTER TABLE "kiki"."reviews" DROP COLUMN "write";--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "lost_attempts";--> statement-breakpoint
CREATE TABLE "kiki"."orders" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"position" bigserial NOT NULL,
	"issue_id" text,
	"kind" text NOT NULL,
	"by" text,
	"action" json,
	"words" text,
	"did" text,
	"press_id" text,
	"receipt" json,
	"at" timestamp (3) with time zone NOT NULL,
	"state" json NOT NULL,
	"revision" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp (3) with time zone,
	"lost_writes" integer DEFAULT 0 NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"route" text,
	"agent_id" text,
	"number" integer,
	"wakes_after" timestamp (3) with time zone,
	"runs" integer DEFAULT 0 NOT NULL,
	"cost_usd" double precision DEFAULT 0 NOT NULL,
	CONSTRAINT "orders_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE UNIQUE INDEX "orders_number" ON "kiki"."orders" USING btree ("company_id","issue_id","number");--> statement-breakpoint
CREATE INDEX "orders_due" ON "kiki"."orders" USING btree ("company_id") WHERE "kiki"."orders"."due_at" is not null;--> statement-breakpoint
CREATE INDEX "orders_at" ON "kiki"."orders" USING btree ("company_id","at");--> statement-breakpoint
CREATE INDEX "orders_press" ON "kiki"."orders" USING btree ("company_id","press_id");--> statement-breakpoint
-- An order and its attempt become one row. One that was on its way is looked for before it is sent again.
INSERT INTO "kiki"."orders" ("company_id", "key", "issue_id", "kind", "by", "action", "words", "did", "press_id", "receipt", "at", "state", "due_at", "route", "agent_id", "number", "wakes_after", "runs", "cost_usd")
SELECT "company_id", "key", "issue_id", "kind", "by",
	CASE WHEN "is_open" THEN json_strip_nulls(json_build_object(
		'do', 'wake',
		'say', CASE
			WHEN "to_agent_id" IS NOT NULL THEN 'this issue has been assigned to you.'
			WHEN "kind" <> 'reply' THEN 'this issue had stalled, and you are asked to take it up again.'
			WHEN "note" IS NOT NULL THEN 'there is a message for you.'
			ELSE 'what this issue waited for is settled, so it can go on.' END,
		'move', CASE WHEN "to_agent_id" IS NOT NULL THEN json_build_object('assigneeAgentId', "to_agent_id", 'status', CASE WHEN "wish" = 'start' THEN 'todo' END) END,
		'expect', CASE
			-- No issue has this time, so a nudge that never arrived is decided anew.
			WHEN "wish" IS NULL THEN json_build_object('updatedAt', 1)
			WHEN "wish" = 'start' THEN json_build_object('statuses', json_build_array('backlog', 'cancelled'))
			WHEN "from_agent_id" <> '' THEN json_build_object('assigneeAgentId', "from_agent_id") END)) END,
	CASE WHEN "is_open" THEN "note" END,
	CASE "wish" WHEN 'retry' THEN 'asked for a retry' WHEN 'reply' THEN 'replied' WHEN 'reassign' THEN 'reassigned it' WHEN 'start' THEN 'started it' END,
	CASE WHEN "by" IS NOT NULL THEN "key" END,
	CASE WHEN "by" IS NOT NULL THEN json_build_object('heading', coalesce('*' || "identifier" || '*', ''), 'hasWords', "note" IS NOT NULL) END,
	"at",
	CASE
		WHEN NOT "is_open" AND "refusal" IS NULL THEN json_build_object('is', 'ended', 'outcome', json_build_object('is', 'applied', 'words', ''))
		WHEN NOT "is_open" THEN json_build_object('is', 'ended', 'outcome', json_build_object('is', 'refused', 'words', 'Paperclip refused Kiki''s request: “' || "refusal" || '”.'))
		WHEN "number" IS NULL THEN json_build_object('is', 'queued')
		ELSE json_build_object(
			'is', 'sending', 'route', "route",
			'since', (extract(epoch FROM coalesce("wakes_after", "at" - interval '5 s')) * 1000)::bigint,
			'mayLandUntil', (extract(epoch FROM coalesce("woke_at", "at") + interval '23 s') * 1000)::bigint,
			'read', CASE WHEN "former_status" IS NULL THEN json_build_object('assigneeAgentId', nullif("former_agent_id", ''))
				ELSE json_build_object('status', "former_status", 'assigneeAgentId', nullif("former_agent_id", '')) END) END,
	CASE WHEN "is_open" THEN "at" END,
	"route", "agent_id", "number", "wakes_after", coalesce("runs", 0), coalesce("cost_usd", 0)
FROM (
	SELECT coalesce(a."company_id", o."company_id") AS "company_id", coalesce(a."issue_id", o."issue_id") AS "issue_id",
		coalesce(o."key", 'attempt:' || a."issue_id" || ':' || a."number") AS "key",
		coalesce(a."kind", CASE o."kind" WHEN 'restart' THEN 'reply' WHEN 'start' THEN 'reassign' ELSE o."kind" END) AS "kind",
		coalesce(a."pending", false) OR (o."key" IS NOT NULL AND o."outcome" IS NULL) AS "is_open",
		coalesce(o."to_agent_id", CASE WHEN a."kind" = 'handover' THEN a."agent_id" END) AS "to_agent_id",
		CASE WHEN a."wakes_after" IS NOT NULL THEN 'wake' WHEN a."number" IS NOT NULL THEN 'comment' END AS "route",
		coalesce(a."at", o."at") AS "at", nullif(a."agent_id", '') AS "agent_id", o."kind" AS "wish", o."by", o."note", o."from_agent_id",
		a."number", a."wakes_after", a."woke_at", a."refusal", a."runs", a."cost_usd", a."former_status", a."former_agent_id", w."identifier"
	FROM "kiki"."attempts" a
	FULL JOIN "kiki"."former_orders" o ON o."company_id" = a."company_id" AND o."key" = a."order_key"
	LEFT JOIN "kiki"."watches" w ON w."company_id" = o."company_id" AND w."issue_id" = o."issue_id"
) AS "joined"
ORDER BY "at"
ON CONFLICT DO NOTHING;
--> statement-breakpoint
-- Whoever gave one that is still open was promised its outcome. This DM is revised to show that.
INSERT INTO "kiki"."messages" ("company_id", "key", "user_id", "content", "content_hash", "due_at", "created_at")
SELECT "company_id", 'order-waits:' || "key", "by", json_build_object('text', 'Kiki has been upgraded, and goes on with what you asked for just before.'), '', "at", "at"
FROM "kiki"."former_orders" WHERE "outcome" IS NULL AND "by" IS NOT NULL AND "kind" <> 'restart'
ON CONFLICT DO NOTHING;
--> statement-breakpoint
DROP TABLE "kiki"."attempts";--> statement-breakpoint
DROP TABLE "kiki"."former_orders";
