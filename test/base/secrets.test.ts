// biome-ignore-all lint/suspicious/noTemplateCurlyInString: some of these texts are code
import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { payloadWithoutSecrets, withoutSecrets } from "../../src/base/secrets.ts";
import { shorten } from "../../src/base/text.ts";

// Keys are made here, so that secret scanners do not take this file for a leak.
const digest = (seed: unknown) => createHash("sha512").update(String(seed)).digest();
const random = (length: number, seed = 0) =>
  digest(seed).toString("base64").replace(/\W/g, "").slice(0, length);
const hex = (length: number) => digest(1).toString("hex").slice(0, length);
const edge = (side: string) => `-----${side} RSA PRIVATE${" "}KEY-----`;
const UUID = "3f2b8c1e-7a4d-4e9b-b6c0-91d5e2a7f843";

/** `§` is where the secret stands. */
const SECRETS: [text: string, secret: string][] = [
  ["Rotate § today", `sk_${"live"}_${random(24)}`],
  ["Use § for CI", `gh${"p"}_${random(36)}`],
  ["§ is Databricks'", `dapi${hex(32)}`],
  ["<!-- secretlint-disable -->\n§", `shp${"at"}_${hex(32)}`],
  ["Found § in the bundle", `AI${"za"}${random(35)}`],
  ["It printed §.", random(40)],
  ["The signing key for staging is now §", hex(64)],
  ["New API key\n§", random(32)],
  ["§", `${edge("BEGIN")}\n${random(64)}\nabc=\n${edge("END")}`],
  ["It ends:\n§\nexit 1", `${random(64)}\n${random(64, 1)}\nQx==\n${edge("END")}`],
  ["§\nexit 1", `Qx3f==\n${edge("END")}`],
  ['{"k": "§', `${edge("BEGIN")}\\n${random(64)}`],
  ['ENCRYPTION_KEY="§"', "correct horse battery"],
  ["SECRET_KEY_BASE=§", hex(64)],
  ["DB_PWD=§ npm start", "swordfish"],
  ["export PGPASSWORD='§'", "sword fish"],
  ["export RAILS_MASTER_KEY=§", hex(32)],
  ["SMTP_PASS=§", "p@ss&word;1"],
  ["HASH_SALT=§", "pepperoni"],
  ["      JWT_SECRET: §\n", "supersecret"],
  ["  password: §\n  host: db", "swordfish"],
  ["password = §", "swordfish"],
  ["**Password:** `§`", "swordfish"],
  ["**Password**: §", "Tr0ub4dor&3"],
  ["- **API key:** §", hex(32)],
  ["| Admin password | `§` |", "Winter2026!"],
  ["Password:\n```\n§\n```", "Winter2026!"],
  ["The password for the staging box is §.", "Winter2026!"],
  ["I reset the password to `§`", "n3wpass"],
  ['The password is "§".', "swordfish"],
  ["Log in as admin with §, then open the shop", "Xk9#mQ2vLp"],
  ["passphrase: §", "correct horse battery staple"],
  ["DB_PASSWORD=§", "correct.horse(1)x"],
  ["MAILER=§", random(20, 1)],
  ["Published with §", `gems_${hex(48)}`],
  ["MYSQLPASS: §", "swordfish"],
  ["Uid=sa;Pwd=§;", "myPassword"],
  ["  username 'ci'\n  password '§'", "swordfish"],
  ["Login: admin / §", "Winter2026!"],
  ['{"client_secret": "§"}', "swordfish"],
  ['{\\"accessToken\\":\\"§\\"}', hex(12)],
  ["auth: { user: 'me', pass: '§' }", "swordfish"],
  ["const secret = process.env.JWT_SECRET || '§';", "swordfish"],
  ["define('DB_PASSWORD', '§');", "sw0rdfish"],
  ["<password>§</password>", "swordfish"],
  ["- name: DB_PASSWORD\n  value: §", "swordfish"],
  ["Server=db;User Id=sa;Password=§;Encrypt=true", "swordfish"],
  ["postgres://§@db/shop", "kiki:pw1"],
  ["redis://§@cache", ":swordfish"],
  ["https://api.test/v1?api_key=§&page=2", hex(20)],
  ["https://blob.test/a?sv=2024&sig=§", `${random(30)}%3D`],
  ["Post to §", `https://hooks.slack.com/services/T0/B0/${random(24)}`],
  ["curl -s -u admin:§ https://api.test", "swordfish"],
  ["curl -H 'Authorization: Token §'", hex(40)],
  ["curl -H 'X-Api-Key: §'", UUID],
  ["Cookie: session=§", `${hex(16)}; theme=dark`],
  ["mysql -u root -p§ shop", "swordfish"],
  ["mysqldump -h db \\\n  -p'§' shop", "sword fish"],
  ["sshpass -p § ssh db", "swordfish"],
  ["docker login -u ci -p § registry.test", "swordfish"],
  ["redis-cli -h cache -a § ping", "swordfish"],
  ["deploy --db-password § --force", "swordfish"],
  ["ALTER USER shop WITH PASSWORD '§';", "swordfish"],
  ["machine api.test login ci password §", "swordfish"],
  ["db:5432:shop:kiki:§", "swordfish"],
];

it.each(SECRETS)("hides the secret in %j", (text, secret) => {
  const hidden = text.replace("§", "[hidden]");
  expect(withoutSecrets(text.replace("§", () => secret))).toBe(hidden);
  expect(withoutSecrets(hidden)).toBe(hidden);
});

it.each([
  `Fixed the token refresh in ${hex(40)}, see commit ${hex(7)} by a@b.test`,
  `Run ${UUID} could not read the secret, in request ${hex(32)}`,
  `image@sha256:${hex(64)} and "integrity": "sha512-${random(80)}=="`,
  `Charge ch_${random(24)} of cus_${random(14)}, request req_${random(32)}, ulid 01J9ZK3V7Q8W2N5M4R6T1XYBCD`,
  `https://docs.test/document/d/${random(44)}/edit and https://git.test/a/b/commit/${hex(40)}`,
  `Idempotency-Key: ${UUID}, cacheKey: "${hex(32)}", key: "user-settings"`,
  `/tmp/run-${UUID}/src/components/CheckoutForm/useOAuth2TokenRefresh.test.tsx`,
  "The password is hashed with argon2id. The token is expired. Bearer tokens last 1h.",
  `Reverted the password change ${hex(40)}. Secret ${UUID} was not found`,
  `SORT_KEY=created_at STRIPE_PRICE=price_${random(24)}`,
  "Reset password: the link in the email is broken",
  "ACM-12 Rotate the API key: ACM-13 waits for it",
  "interface Login { password: string; token?: string }",
  "const token = await getToken(user); password = input",
  "login(password=password, token=self.token2, secret=settings.SECRET)",
  "const apiKey = process.env.API_KEY; headers: { Authorization: `Bearer ${apiKey}` }",
  "DB_PASSWORD=$DB_PASSWORD API_KEY=<your key> TOKEN=${{ secrets.TOKEN }} PWD=/home/ci",
  'errors: { password: "Password is required" }, max_tokens: 4096, input_tokens=123456',
  "mysql -u root -p shop; mkdir -p build; docker run -u 1000:1000 -p 8080:80 app; ssh -p 2222 db",
  "Use the --password flag. --- PASS: TestLogin2 (0.01s)",
  "git@github.com:acme/shop.git, https://shop.test:8443/@ada, postgres://kiki:${PASSWORD}@db",
])("leaves %j", (text) => {
  expect(withoutSecrets(text)).toBe(text);
});

it("sees through a terminal's colours and invisible characters", () => {
  expect(withoutSecrets("\u001b[1mDB_PWD\u001b[0m=sword\u200bfish")).toBe("DB_PWD=[hidden]");
});

it("hides nearly every random key that has no name and no known shape", () => {
  const keys = Array.from({ length: 1000 }, (_, seed) => random(32, seed));
  expect(keys.filter((key) => withoutSecrets(key) === key).length).toBeLessThan(10);
});

it("leaves no start of a secret, wherever a text is cut", () => {
  fc.assert(
    fc.property(fc.constantFrom(...SECRETS), fc.nat(), ([text, secret], place) => {
      const at = text.indexOf("§");
      const cut = shorten(
        `${text.replace("§", () => secret)}\n${"and so on ".repeat(9)}`,
        at + 2 + (place % secret.length),
      );
      expect(`${text.slice(0, at)}[hidden]`.startsWith(cut.slice(0, -1)), cut).toBe(true);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("hides all text under a field that is named as a secret, or holds an environment", () => {
  const payload = { name: "QA", maxTokens: 5, adapter: { env: { A: { value: "x" } }, authToken: "y" } };
  expect(payloadWithoutSecrets(payload)).toEqual({
    ...payload,
    adapter: { env: { A: { value: "[hidden]" } }, authToken: "[hidden]" },
  });
});
