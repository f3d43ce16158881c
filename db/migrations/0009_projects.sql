ALTER TABLE "kiki"."messages" ADD COLUMN "only_in" text;--> statement-breakpoint
ALTER TABLE "kiki"."messages" ADD COLUMN "about" json;