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