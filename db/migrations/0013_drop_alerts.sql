DROP TABLE "kiki"."alerts" CASCADE;--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "updated_at";--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "waits_on";--> statement-breakpoint
ALTER TABLE "kiki"."watches" DROP COLUMN "finding";
--> statement-breakpoint
DELETE FROM "kiki"."company_state" WHERE "name" IN ('reaper-cursor', 'reaper-outage', 'reaper-unreadable');
