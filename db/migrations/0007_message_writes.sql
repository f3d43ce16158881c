ALTER TABLE "kiki"."messages" ADD COLUMN "may_land_until" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "trouble" text;--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "trouble_since" timestamp (3) with time zone;--> statement-breakpoint
CREATE INDEX "messages_trouble" ON "kiki"."messages" USING btree ("company_id") WHERE "kiki"."messages"."trouble" is not null;
--> statement-breakpoint
UPDATE "kiki"."messages" SET "may_land_until" = coalesce("missed_at", "attempted_at") + interval '18 seconds' WHERE "attempted_at" IS NOT NULL OR ("missed_at" IS NOT NULL AND "ts" IS NOT NULL);
