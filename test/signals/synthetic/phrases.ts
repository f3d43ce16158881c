export interface Phrases {
  /** Everyday chat. Some of it looks like a rule or a release and is not. */
  chat: string[];
  question: string[];
  /** With `%` for a term. */
  about: string[];
  request: string;
  release: string[];
  rules: string[];
}

const lines = (text: string): string[] => text.split(/\s*[|\n]\s*/).filter(Boolean);

export const phrases: Record<string, Phrases> = {
  en: {
    chat: lines(`
      The build is green again after the retry.|I will look at it after lunch.|That makes sense to me, thanks.
      We moved the meeting to the small room.|The customer wrote back about the missing export.
      I never saw that error on my laptop.|It always fails on the second attempt.|Never mind, I found the cause.
      We don't know yet why the job was slow.|The backend PR needs another rebase.|Good catch, that was a typo in the config.
      I am working from home on Friday.|The dashboard numbers look better than last month.|We should have released it sooner.
      Someone left a charger in the kitchen.|The API returns an empty list for new accounts.|Let me write that down in the notes.
      My connection keeps dropping, sorry.|The migration took about ten minutes.|FYI the onboarding docs are out of date.
      There must be a simpler way to do it.|Always happy to pair on the tricky parts.|The flaky test passed this time.`),
    question: lines(
      "Does anyone know where the logs went?|Who has time for a quick call?|Should we always squash the commits?",
    ),
    about: lines(
      "The % numbers look odd again.|I am working on % this afternoon.|We talked about % with the others.",
    ),
    request: "Could someone review this change?",
    release: lines(
      "Just deployed the new version to production.|The release is out.|Version 2.4 is live now.|We shipped the fix.",
    ),
    rules:
      lines(`We never deploy on Fridays.|Always add a test before you merge.|Every migration must be reviewed by two people.
      Please don't push directly to main.`),
  },
  de: {
    chat: lines(`
      Der Build läuft nach dem Neustart wieder.|Ich schaue mir das nach dem Mittagessen an.|Das klingt für mich vernünftig, danke.
      Die Besprechung ist jetzt im kleinen Raum.|Der Kunde hat wegen der Rechnung geschrieben.|Den Fehler habe ich noch nie gesehen.
      Die Datenbank ist immer noch sehr langsam.|Wir wissen noch nicht, woran es liegt.|Die Schnittstelle liefert eine leere Liste.
      Ich habe die Fehlermeldung etwas angepasst.|Am Freitag arbeite ich von zu Hause.|Die Zahlen sehen besser aus als erwartet.
      In der Küche liegt noch ein Ladegerät.|Die Anleitung ist leider ziemlich veraltet.|Das darf doch nicht wahr sein.`),
    question: lines(
      "Weiß jemand, wo die Protokolle liegen?|Wer hat kurz Zeit für ein Gespräch?|Sollen wir immer zusammen testen?",
    ),
    about: lines(
      "Die Zahlen für % sind wieder seltsam.|Ich arbeite am Nachmittag an %.|Wir haben mit den anderen über % gesprochen.",
    ),
    request: "Kann mir jemand die Freigabe dafür geben?",
    release: lines(
      "Die neue Version ist ausgerollt.|Wir haben die Korrektur veröffentlicht.|Version 2.4 ist jetzt live.",
    ),
    rules:
      lines(`Wir deployen freitags nie.|Bitte immer einen Test dazu schreiben.|Jede Migration muss von zwei Leuten geprüft werden.
      Kundendaten dürfen nicht in Slack geteilt werden.`),
  },
  nl: {
    chat: lines(`
      De build werkt weer na de herstart.|Ik kijk er na de lunch even naar.|Dat klinkt logisch, dank je wel.
      De vergadering is verplaatst naar de kleine kamer.|De klant heeft gemaild over de factuur.|Die fout heb ik nog nooit gezien.
      De databaseverbinding is nog altijd erg traag.|We weten nog niet waar het aan ligt.|De koppeling geeft een lege lijst terug.
      Ik heb de foutmelding een beetje aangepast.|Vrijdag werk ik de hele dag thuis.|De cijfers zien er beter uit dan verwacht.
      Er ligt nog een oplader in de keuken.|De handleiding is helaas behoorlijk verouderd.|Dat mag je niet missen.`),
    question: lines(
      "Weet iemand waar de logbestanden staan?|Wie heeft er even tijd om te bellen?|Moeten we altijd samen testen?",
    ),
    about: lines(
      "De cijfers van % zijn weer vreemd.|Ik werk vanmiddag verder aan %.|We hebben met de anderen over % gepraat.",
    ),
    request: "Kan iemand deze wijziging goedkeuren?",
    release: lines(
      "De nieuwe versie is uitgerold.|We hebben de oplossing uitgebracht.|Versie 2.4 staat nu live.",
    ),
    rules:
      lines(`We deployen nooit op vrijdag.|Schrijf altijd een test bij je wijziging.|Elke migratie moet door twee mensen bekeken worden.
      Klantgegevens mogen niet in Slack gedeeld worden.`),
  },
  ko: {
    chat: lines(`다시 시도하니 빌드가 잘 됩니다.|점심 먹고 나서 확인해 볼게요.|회의는 작은 방으로 옮겼습니다.
      고객이 청구서 때문에 연락을 했어요.|그 오류는 저도 처음 봅니다.|지난달보다 숫자가 좋아 보이네요.|문서가 조금 오래된 것 같아요.`),
    question: lines("로그가 어디에 있는지 아시는 분 계세요?|잠깐 통화 가능하신 분 있나요?"),
    about: lines("오늘 오후에는 % 작업을 계속 하겠습니다.|%에서 나온 숫자가 또 이상하게 보이네요."),
    request: "이 변경 사항 승인 부탁드립니다.",
    release: lines("새 버전 배포 완료했습니다.|수정 사항을 릴리스했습니다."),
    rules: [],
  },
  ja: {
    chat: lines(`再実行したらビルドが通りました。|昼食のあとで確認します。|会議は小さい部屋に移動しました。
      お客様から請求書について連絡がありました。|そのエラーは初めて見ました。|先月より数字が良くなっています。|資料が少し古いようです。`),
    question: lines("ログの場所をご存じの方はいますか？|少しお話しできる方はいますか？"),
    about: lines("今日の午後は%の作業を続けます。|%の数字がまたおかしいようです。"),
    request: "この変更の承認をお願いします。",
    release: lines("新しいバージョンをリリースしました。|本番へのデプロイ完了です。"),
    rules: [],
  },
};

export const toolLinks: Record<string, string> = {
  GitHub: "https://github.com/example/shop/issues/",
  GitLab: "https://gitlab.example.com/shop/-/issues/",
  Linear: "https://linear.app/example/issue/SHOP-",
  Jira: "https://example.atlassian.net/browse/SHOP-",
  Confluence: "https://example.atlassian.net/wiki/pages/",
  Notion: "https://www.notion.so/example/page-",
  Figma: "https://www.figma.com/file/",
  Sentry: "https://example.sentry.io/issues/",
};

export const jargon = [
  "Skyhook",
  "PayHub",
  "QBR",
  "ledgerd",
  "Zorbit",
  "DLQ",
  "flarn",
  "ShipMate",
  "Quillon",
  "tunnelbana",
];

export const subjects = [
  ["invoice", "refund", "payout"],
  ["candidate", "interview", "recruiter"],
  ["palette", "typeface", "icon"],
  ["warehouse", "pallet", "courier"],
];

export const emoji = ["+1", "white_check_mark", "tada", "eyes", "heart", "rocket", "smile", "fire"];

export const firstNames = [
  "Amara",
  "Bastian",
  "Chidi",
  "Dagny",
  "Emeka",
  "Farah",
  "Goran",
  "Hyejin",
  "Ilse",
  "Joaquim",
];
