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
