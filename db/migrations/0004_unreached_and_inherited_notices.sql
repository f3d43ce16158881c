ALTER TABLE "kiki"."notices" ADD COLUMN "known_from" text DEFAULT 'flow' NOT NULL;--> statement-breakpoint
UPDATE "kiki"."notices" SET "known_from" = 'messages', "raised_hash" = '' WHERE "raised_hash" IS NULL;--> statement-breakpoint
ALTER TABLE "kiki"."notices" ALTER COLUMN "raised_hash" SET DEFAULT '';--> statement-breakpoint
ALTER TABLE "kiki"."notices" ALTER COLUMN "raised_hash" SET NOT NULL;--> statement-breakpoint
DROP INDEX "kiki"."notice_copies_sent";--> statement-breakpoint
CREATE INDEX "notice_copies_sent" ON "kiki"."notice_copies" USING btree ("sent_at");--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "is_undeliverable" boolean DEFAULT false NOT NULL;--> statement-breakpoint
UPDATE "kiki"."messages" SET "is_undeliverable" = true
WHERE "ts" IS NULL AND "user_id" IS NOT NULL AND ("company_id", "group_key") IN (
	SELECT "company_id", "group_key" FROM "kiki"."messages" WHERE "stands_in_for" IS NOT NULL
);--> statement-breakpoint
-- A whole notice that has yet to reach the channel never does. One that has is redrawn as a pointer.
DELETE FROM "kiki"."messages" WHERE "stands_in_for" IS NOT NULL AND "ts" IS NULL;--> statement-breakpoint
ALTER TABLE "kiki"."messages" DROP COLUMN "stands_in_for";
