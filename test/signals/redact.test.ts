import { expect, test } from "vitest";
import { withoutMarkup } from "../../src/signals/markup.ts";
import { redact } from "../../src/signals/redact.ts";

// Put together here, so that secret scanners do not take this file for a leak.
const made = (...parts: string[]) => parts.join("");

test.each([
  ["use % for it", made("xox", "b-1234567890-abcdefABCDEF")],
  ["use % for it", made("gh", "p_", "abcdefghijklmnopqrstuvwxyzabcdefghij")],
  ["use % for it", made("sk", "-ant-api03-abcDEF123456")],
  ["use % for it", made("sk", "_live_", "4eC39HqLyjWD")],
  ["use % for it", made("AK", "IA", "IOSFODNN7EXAMPLE")],
  ["use % for it", made("wJalrXUtnFEMI/K7MDENG", "/bPxRfiCYEXAMPLEKEY")],
  ["use % for it", made("ey", "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl")],
  ["use % for it", "9f86d081884c7d659a2feaa0c55ad015"],
  ["key:\n%\nthanks", made("-----BEGIN RSA ", "PRIVATE KEY-----\nMIIE\nabc\n-----END RSA PRIVATE KEY-----")],
  ["Authorization: Bearer %", "abc123def456"],
  ["postgres://%@db/shop", "admin:s3cr@t"],
  ["post to %", "https://hooks.slack.com/services/T0/B0/abc"],
  ["DB_PASSWORD=% then run it", "swordfish"],
  ['{"api_key": %', '"open sesame"'],
  ["*Password:* %", "swordfish"],
  ["the password is %.", "swordfish"],
  ["the password for the staging box is %", "swordfish"],
  ["log in with password % there", "hunter2"],
  ["use % as the password", "`swordfish`"],
  ["the token is %", "`open sesame`"],
  ["Das Passwort lautet %", "Schwertfisch"],
  ["het wachtwoord is %", "zwaardvis"],
  ["비밀번호는 %", "hunter2"],
  ["write to %.", "zoë.q+tag@mail.example.com"],
  ["call % now", "+31 6 1234 5678"],
  ["call % now", "(555) 010-4477"],
  ["card % expired", "4111 1111 1111 1111"],
  ["pay to % please", "DE89 3704 0044 0532 0130 00"],
])("redacts %j with %j", (sentence, secret) => {
  expect(redact(sentence.replace("%", secret))).toBe(sentence.replace("%", "[redacted]"));
});

test.each([
  "The token is expired, so the password is not the problem.",
  "Never share a password in Slack.",
  "Passwords must be rotated every 90 days.",
  "Install react@18.2.0 and sk-learn, then run getUserAccountByIdentifier.",
  "The ticket is SHOP-1234, from 2024-03-04 at 10:30.",
  "See feature/add-the-new-checkout-flow-v2 for the spinning icon.",
])("leaves %j alone", (sentence) => {
  expect(redact(sentence)).toBe(sentence);
});

test("markup becomes text without ids, addresses, link queries or hidden characters", () => {
  const markup =
    "<@U0|zuleika> <!channel> <#C1|eng> <mailto:a@b.example|a@b.example> <https://x.example/a?sig=1|the plan> 1 &lt; 2 &amp;lt; a\u202eb\u{e0041}";
  expect(withoutMarkup(markup)).toBe(
    "@someone @channel #eng [redacted] the plan (https://x.example/a) 1 < 2 &lt; ab",
  );
});
