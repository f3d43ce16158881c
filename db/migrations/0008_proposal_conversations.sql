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
