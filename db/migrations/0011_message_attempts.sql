ALTER TABLE "kiki"."messages" DROP COLUMN "attempted_at";--> statement-breakpoint
ALTER TABLE "kiki"."messages" DROP COLUMN "missed_at";