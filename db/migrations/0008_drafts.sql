CREATE TABLE "kiki"."drafts" (
	"company_id" text NOT NULL,
	"key" text NOT NULL,
	"user_id" text NOT NULL,
	"verb" text NOT NULL,
	"state" text NOT NULL,
	"thread" json,
	"source" json,
	"outline" json NOT NULL,
	"told" json NOT NULL,
	"trouble" text,
	"refusals" integer DEFAULT 0 NOT NULL,
	"is_staged" boolean DEFAULT false NOT NULL,
	"issue_id" text,
	"identifier" text,
	"created_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "drafts_company_id_key_pk" PRIMARY KEY("company_id","key")
);
--> statement-breakpoint
CREATE INDEX "drafts_pressed" ON "kiki"."drafts" USING btree ("company_id") WHERE "kiki"."drafts"."state" = 'pressed';